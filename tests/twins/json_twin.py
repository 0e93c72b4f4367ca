"""JSON Lines by the json module."""

import json
import re

DECODER = json.JSONDecoder(parse_int=str)
PUNCTUATION = re.compile(r"[ \t\r]*[{:,]?[ \t\r]*")
# Invalid bytes wait in a private plane, so that they are not taken for escaped lone surrogates.
SHELTER = 0x10FF00


def decode(line):
    text = line.decode("utf-8", "surrogateescape")
    return re.sub("[\udc80-\udcff]", lambda stray: chr(SHELTER + ord(stray[0]) % 256), text)


def encode(text):
    parts = (bytes([ord(c) % 256]) if ord(c) > SHELTER else c.encode("utf-8", "surrogatepass") for c in text)
    return b"".join(parts)


def members(source):
    """The source text of each value of an object, with the last of equal keys winning and coming last."""
    found, at = {}, PUNCTUATION.match(source).end()
    while source[at] != "}":
        key, at = DECODER.raw_decode(source, at)
        start = re.compile(r"[ \t\r]*:[ \t\r]*").match(source, at).end()
        at = DECODER.raw_decode(source, start)[1]
        found.pop(encode(key), None)
        found[encode(key)] = source[start:at]
        at = PUNCTUATION.match(source, at).end()
    return found


def paths(source, above=()):
    for key, value in members(source).items():
        yield (*above, key), value
        if value.startswith("{"):
            yield from paths(value, (*above, key))


def respell(found):
    """A string with only the escapes that it needs, and nothing for white space."""
    return json.dumps(json.loads(found[1]), ensure_ascii=False) if found[1] else ""


def value_of(source):
    if source.startswith('"'):
        return encode(json.loads(source))
    return None if source == "null" else encode(re.sub(r'("(?:[^"\\]|\\.)*")|[ \t\r]', respell, source))


def read_line(line, fields):
    source = decode(line)
    try:
        if not isinstance(DECODER.decode(source), dict):
            return None
    except ValueError:
        return None
    deepest_first = sorted(paths(source), key=lambda item: -len(item[0]))
    record = {b".".join(path): value for path, value in deepest_first}
    return [value_of(record.get(field.encode(), "null")) for field in fields]
