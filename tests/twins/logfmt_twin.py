"""logfmt by regular expressions."""

import json
import re

ITEM = rb"""([^\x00-\x20="'(),;{}<>]++)(?<!:)(=(?:"(?:[^"\\]|\\.)*+"|(?!")[^ \t]*+))?(?:[ \t]++|\Z)"""
ESCAPES = rb'(?:\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})+'


def value_of(assignment):
    if not assignment.startswith(b'="'):
        return assignment[1:] if assignment else b"true"
    return re.sub(
        ESCAPES, lambda run: json.loads(b'"%s"' % run[0]).encode("utf-8", "surrogatepass"), assignment[2:-1]
    )


def read_line(line, fields):
    if not re.fullmatch(rb" ?(?:%s)+" % ITEM, line):
        return None
    items = re.findall(ITEM, line)
    bare = sum(not assignment for _, assignment in items)
    if not items[0][1] and bare > len(items) - bare:
        return None
    record = {key: value_of(assignment) for key, assignment in items}
    return [record.get(field.encode()) for field in fields]
