"""The order of an access log's fields, where one line cannot show it.

Clients write some of the evidence, so it is counted by client and not by line.
"""

import re
from typing import NamedTuple

from ..._kernels.scanners.access import FIELDS, MOST_QUOTED, AccessScanner
from ..._kernels.scanners.scanner import PADDING

_FIRST_BYTES = 4096
_USUAL_PLACES = (0, 1, 2)
_AGENT = r"(?!HTTP/)[A-Za-z][\w .-]*/v?\d"
_REFERER = r"\Z|[\w+.-]+://"
_FORWARDED = r"\d+\.\d+\.\d+\.\d+|\[?[\da-fA-F]*:[\da-fA-F]*:|unknown"
_FORWARDED_WITHOUT_PORT = r"(?:\d+\.\d+\.\d+\.\d+|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:]*)(?:,|\Z)"
_TWO_HOSTS = rb"\n([^ ,\n]+) ([\da-f]*[.:][\da-f.:]+) - "
_SERVER = rb"(?!unknown)[\d.-]*[A-Za-z_][\w.-]*(?::\d+)?|[\d.]+:\d{1,4}"

_Sent = set[tuple[str, str]]  # each client with each of its values in one field


class AccessOrder(NamedTuple):
    virtual_hosts: bool
    places: tuple[int, int, int]  # of the referer, the agent and forwarded_for, among the quoted fields
    names: list[str]


def access_order(head: bytes) -> AccessOrder:
    # Weighing the whole head costs more than counting a small file, so the first lines may settle it.
    first_lines = head[:_FIRST_BYTES]
    virtual_hosts = bool(re.search(_TWO_HOSTS, b"\n" + first_lines)) and _has_virtual_hosts(head)
    places = _USUAL_PLACES if _look_usual(first_lines) else _places(_quoted_fields(head, virtual_hosts))
    scanner = _scanned(head, ["forwarded_for"], virtual_hosts, places)
    values = set(scanner.columns[0]) - {None} if scanner.seen[0] else set()
    # Sites also log a host or a duration in that place.
    is_forwarded = scanner.seen[0] and (not values or any(re.match(_FORWARDED, value) for value in values))
    names = [field for field in FIELDS if field != "forwarded_for" or is_forwarded]
    return AccessOrder(virtual_hosts, places, names)


def _look_usual(lines: bytes) -> bool:
    """Whether the lines have no quoted fields, or else agents and any addresses in their usual places."""
    scanner = _scanned(lines, ["agent", "forwarded_for"], False, _USUAL_PLACES)
    if scanner.rows and not scanner.seen[0]:
        return True
    agents, forwarded = (set(column) - {None} for column in scanner.columns)
    has_agents = 2 * sum(bool(re.match(_AGENT, agent)) for agent in agents) > len(agents)
    return has_agents and all(re.match(_FORWARDED, value) for value in forwarded)


def _scanned(
    head: bytes, fields: list[str], virtual_hosts: bool, places: tuple[int, int, int]
) -> AccessScanner:
    scanner = AccessScanner(fields, False, virtual_hosts, places)
    scanner.scan(head + bytes(PADDING), 0, len(head), True)
    return scanner


def _has_virtual_hosts(head: bytes) -> bool:
    """Whether the first of two hosts is the server, which visitors may also call by its address."""
    pairs = set(re.findall(_TWO_HOSTS, b"\n" + head))
    named = sum(bool(re.fullmatch(_SERVER, first)) for first, _ in pairs)
    if not named:
        return False
    firsts, seconds = map(set, zip(*pairs, strict=True))
    return 2 * named >= len(pairs) or len(firsts) < len(seconds)


def _quoted_fields(head: bytes, virtual_hosts: bool) -> list[_Sent]:
    """What clients sent in each quoted field after the size."""
    fields: list[_Sent] = []
    for place in range(MOST_QUOTED):
        scanner = _scanned(head, ["ip", "forwarded_for"], virtual_hosts, (0, 1, place))
        if not scanner.seen[1]:
            break
        fields.append({(ip, value or "") for ip, value in zip(*scanner.columns, strict=True)})
    return fields


def _clients(field: _Sent, pattern: str) -> int:
    """How many clients sent such a value."""
    match = re.compile(pattern).match
    return len({ip for ip, value in field if match(value)})


def _is_mostly(field: _Sent, pattern: str) -> bool:
    """Whether most of the clients that sent a value sent such a one."""
    return 2 * _clients(field, pattern) > _clients(field, ".")


def _places(fields: list[_Sent]) -> tuple[int, int, int]:
    if len(fields) < 2:
        return _USUAL_PLACES
    # Of equals, max takes the first: the place in the combined format, or the nearest to the agent.
    agent = max([1, 0, *range(2, len(fields))], key=lambda place: _clients(fields[place], _AGENT))
    before_agent = range(agent - 1, -1, -1)
    referer = max(before_agent, key=lambda place: _clients(fields[place], _REFERER), default=1)
    usual = min(max(agent, referer) + 1, MOST_QUOTED - 1)
    if usual < len(fields) and (_is_mostly(fields[usual], _FORWARDED) or not _clients(fields[usual], ".")):
        return referer, agent, usual
    # An address with a port is rather that of an upstream server.
    others = (place for place in range(len(fields)) if place not in (referer, agent))
    forwarded = next((place for place in others if _is_mostly(fields[place], _FORWARDED_WITHOUT_PORT)), usual)
    return referer, agent, forwarded
