import http.client
import logging
import threading

import pytest

import streament as se


@pytest.fixture
def attach():
    root, handlers = logging.getLogger(), []

    def attach(monitor):
        handlers.append(se.LogHandler(monitor))
        root.addHandler(handlers[-1])
        return logging.getLogger("app")

    yield attach
    for handler in handlers:
        root.removeHandler(handler)


def test_the_handler_counts_attributes_extras_and_messages(attach):
    profile = se.Profile(["levelname", "user", "request.path", "msg", "message"], window=100)
    logger = attach(se.Monitor(profile))
    logger.warning("hello %s", "ann", extra={"user": "ann", "request": {"path": "/"}})
    logger.error("hello %s", "bo")
    logger.error(ValueError("bad"))
    logger.error(ValueError("bad"))
    assert profile["levelname"].to_dict() == {"WARNING": 1, "ERROR": 3}
    assert profile["user"].to_dict() == {"ann": 1, None: 3} and profile["request.path"]["/"] == 1
    assert profile["msg"].to_dict() == {"hello %s": 2, "bad": 2} and profile["message"]["hello bo"] == 1


def test_what_hooks_log_is_not_counted_and_they_block_no_other_logger(attach, caplog):
    def hook(alert):
        logger.error("paging: %s", alert)
        other = threading.Thread(target=logger.error, args=["from another thread"])
        other.start()
        other.join(10)
        raise OSError

    monitor = se.Monitor(se.Profile(["name"], window=10), se.Below("name", 1), hook)
    logger = attach(monitor)
    for _ in range(10):
        logger.error("again")
    assert monitor.position == 11 and "paging" in caplog.text and "failed on this alert" in caplog.text


def test_a_value_that_cannot_be_counted_is_not_raised_into_the_caller(attach, capsys):
    monitor = se.Monitor(se.Profile(["tags"], window=10))
    attach(monitor).error("x", extra={"tags": []})
    assert monitor.position == 0 and "TypeError" in capsys.readouterr().err
    with pytest.raises(TypeError, match="Profile"):
        se.LogHandler(se.Monitor(se.Histogram(window=10)))


def scrape(port):
    from prometheus_client.parser import text_string_to_metric_families

    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request("GET", "/metrics")
        text = connection.getresponse().read().decode()
    finally:
        connection.close()
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    by_series = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert len(by_series) == len(samples)
    return by_series


def test_a_real_scrape():
    client = pytest.importorskip("prometheus_client")
    hostile = 'x"} 1\nfake{a="\\\udcff'
    profile = se.Profile([("a", hostile), f"a+{hostile}"], window=8)
    monitor = se.Monitor(profile, [se.Below("a", 1.5), se.Below("a", 1.5), se.Shift(hostile)], [])
    registry = client.CollectorRegistry()
    registry.register(se.PrometheusCollector(monitor))
    registry.register(se.PrometheusCollector(se.Monitor(se.Histogram(window=8)), namespace="other"))
    server, thread = client.start_http_server(0, "127.0.0.1", registry)
    try:
        monitor.update({"a": f"secret{row % 2}", hostile: row} for row in range(20))
        first = scrape(server.server_port)
        monitor.update({"a": row} for row in range(1000))
        second = scrape(server.server_port)
    finally:
        server.shutdown()
        server.server_close()
        thread.join()
    assert first["streament_events_total",] == 20 and first["streament_entropy_bits", "a"] == 1
    assert first["streament_distinct_values", 'x"} 1\\nfake{a="\\\\xff'] == 8
    assert first["streament_rule_firing", "Below('a', 1.5) #2"] == 1
    assert second["streament_rule_firing", "Below('a', 1.5)"] == 0
    assert second["streament_alerts_total", "Below('a', 1.5)"] == 1
    assert len(second) <= len(first) + 1 and "secret" not in str(first)  # Shift has a usual level now
    assert all(name.startswith(("streament_", "other_")) for name, *_ in first)
