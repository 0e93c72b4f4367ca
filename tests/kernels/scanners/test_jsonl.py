import json
import random
from functools import partial

import pytest

from fuzz.feeding import rows_of
from fuzz.line_formats import compare
from streament._kernels.scanners.jsonl import MAX_DEPTH, JsonScanner, field_names
from streament._kernels.scanners.scanner import BadRecord
from tests.twins import json_twin


def values(field, *lines):
    return [value for (value,) in rows_of(JsonScanner([field], True), "\n".join(lines).encode())]


@pytest.mark.parametrize(
    ("line", "field", "expected"),
    [
        (r'{"a": "\u00e9"}', "a", "é"),
        ('{"a": "é"}', "a", "é"),
        ('{"b": {"a": 1}, "a": 2}', "a", "2"),
        (r'{"\u0061\n": "\ud83d\ude00\"\\\/"}', "a\n", '😀"\\/'),
        ('{"a": 1.50e+3}', "a", "1.50e+3"),
        ('{"a": false}', "a", "false"),
        ('{"a": -Infinity}', "a", "-Infinity"),
        ('{"a": null}', "a", None),
        ('{"a": ""}', "a", ""),
        (r'{"a": ["\u00e9", "\/", "\ud83d\ude00"]}', "a", '["é","/","😀"]'),
        (r'{"a": {"\u0062": "\u0022\u000A\u001F\u005c"}}', "a", r'{"b":"\"\n\u001f\\"}'),
        (r'{"a": ["\\u00e9"]}', "a", r'["\\u00e9"]'),
        ('{"a": "-"}', "a", "-"),
        ('{"a": [1, "x y", {"b" : null}]}', "a", '[1,"x y",{"b":null}]'),
        ('{"a": {"b": {"c": 1}}}', "a.b.c", "1"),
        ('{"a": {"b.c": 1}}', "a.b.c", "1"),
        ('{"a.b": 1, "a": {"b": 2}}', "a.b", "1"),
        ('{"a": {"b": 2}, "a.b": null}', "a.b", None),
        ('{"a": [{"b": 1}]}', "a.b", None),
        ('{"a": 1, "a": 2}', "a", "2"),
        ('{"a": {"b": 1}, "a": {"c": 2}}', "a.b", None),
    ],
)
def test_a_value_is_the_same_whether_parsed_or_guessed(line, field, expected):
    assert values(field, line, line, "{}") == [expected, expected, None]


@pytest.mark.parametrize(
    "line",
    [
        *["[1]", "1", '"a"', '{"a":1}{"a":1}', '{"a":1},', '{"a":1,}', '{"a" 1}', "{a:1}", '{"a":[1,]}'],
        *[f'{{"a":{value}}}' for value in ["01", "1.", ".5", "1e", "+1", "-", "tru", "nan", "-NaN", "'x'"]],
        *[f'{{"a":"{text}"}}' for text in ["\t", "\0", "\r", "\\x41", "\\u12", "\\"]],
    ],
)
def test_what_json_refuses_is_no_record_even_when_no_field_is_wanted(line, vector_path):
    scanner = JsonScanner([], False)
    assert len(rows_of(scanner, f'{{"a":1}}\n{line}\n{{"a":1}}'.encode())) == 2
    assert scanner.skipped_lines == [2]


def test_a_line_cut_anywhere_is_no_record():
    line = b'{"a":{"b":[1,"}"]},"c":"\\"}","d":12}'
    cuts = [line[:length] + glued for length in range(1, len(line)) for glued in (b"", line)]
    scanner = JsonScanner(["d"], False)
    assert rows_of(scanner, b"\n".join([line, *cuts, line])) == [("12",), ("12",)]
    assert scanner.skipped == len(cuts)


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_nesting_past_the_limit_is_an_error_even_when_not_strict(opening, closing):
    def nested(depth):
        return f'{{"a":{opening * (depth - 1)}1{closing * (depth - 1)}}}'.encode()

    assert len(rows_of(JsonScanner(["a"], False), nested(MAX_DEPTH))) == 1
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(BadRecord, match=str(MAX_DEPTH)):
            rows_of(JsonScanner(["a"], False), nested(depth))


def test_wanted_keys_are_found_after_more_keys_than_are_remembered():
    crowd = [f'{{"by_id":{{"{index}":1}}}}' for index in range(10_000)]
    late = ['{"by_id":{"new":1,"b":2}}', '{"a":{"new":1,"b":3}}'] * 2
    assert values("a.b", *crowd, *late)[-5:] == [None, None, "3", None, "3"]


def test_seen_counts_nulls_but_not_bad_lines():
    scanner = JsonScanner(["a", "b", "c"], False)
    rows_of(scanner, b'{"a":null}\n{"b":1')
    assert scanner.seen == [True, False, False]


def test_field_names_are_the_leaves_of_whole_records_in_order():
    data = b'{"z":1,"a":{"b":{"c":2},"l":[{"x":1}]}}\n{"bad":1,\n{"a.l":1,"\\u00e9":null,"z":2}\n{"cut'
    assert field_names(data) == ["z", "a.b.c", "a.l", "é"]
    wide = {f"key{index}": 1 for index in range(10_000)}
    assert field_names(json.dumps(wide).encode()) == list(wide)


def random_value(rng, depth):
    kind = rng.randrange(6 if depth else 4)
    if kind == 4:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    if kind == 5:
        return random_object(rng, depth - 1)
    text = "".join(rng.choices('ab "\\\n\0é😀{', k=rng.choice([0, 3, 15, 16, 90])))
    return [text, rng.randint(-(10**12), 10**12), rng.random() * 1e-7, rng.choice([None, True, False])][kind]


def random_object(rng, depth):
    return {key: random_value(rng, depth) for key in ["a", "é", "a.b", "b"] if rng.random() < 0.8}


@pytest.mark.parametrize("seed", range(3))
def test_random_records_agree_with_json(seed, vector_path):
    rng = random.Random(seed)
    styles = [{}, {"separators": (",", ":")}, {"ensure_ascii": False}]
    data = "\n".join(json.dumps(random_object(rng, 3), **rng.choice(styles)) for _ in range(100)).encode()
    fields = ["a", "a.b", "é.a", "b.a.b", "a"]
    compare(JsonScanner(fields, True), partial(json_twin.read_line, fields=fields), data, rng)


def test_every_field_of_a_real_audit_log(shared_data):
    data = (shared_data / "k8s_audit.jsonl").read_bytes()
    fields = field_names(data)
    scanner = JsonScanner(fields, True)
    compare(scanner, partial(json_twin.read_line, fields=fields), data, random.Random(0))
    assert scanner.lines == 37
    assert all(scanner.seen)
    assert "user.username" in fields
