"""Access logs by regular expressions."""

import re

QUOTED = rb'(?:[^"\\]|\\.)*+'
HOSTS = rb"[^ ]*+(?:(?<=,) [^ ]*+)*+"
CLIENT = re.compile(rb"(?:%s (?!-)(?=[^ ]*[.:]))?(?P<ip>%s) (?P<ident>[^ ]+) (?P<user>.*)" % (HOSTS, HOSTS))
RECORD = re.compile(
    rb"""(?>(?P<client>[^\x00-\x20].*?)\ \[(?=\d))(?P<time>[^"]{8,35})\]\ "(?P<request>%(quoted)s)"
    \ (?P<status>\d{3}|-)\ (?P<bytes>\d+|-)
    (?:\ "(?P<referer>%(quoted)s)"\ "(?P<agent>%(quoted)s)"
        (?:\ "(?P<forwarded_for>%(quoted)s)"|(?!\ "))|(?!\ "))
    (?P<tail>\ .*)?"""
    % {b"quoted": QUOTED},
    re.VERBOSE,
)
TAIL = re.compile(rb'(?:[^"]|(?<! [-+]....\] )"%s")*+' % QUOTED)
REQUEST = re.compile(
    rb"(?P<method>[A-Za-z_-]+) (?:(?P<target>.*) (?P<protocol>[A-Z]+/[0-9.]+)|(?P<bare_target>/.*))"
)


def read_line(line, fields):
    whole = RECORD.fullmatch(line)
    client = whole and TAIL.fullmatch(whole["tail"] or b"") and CLIENT.fullmatch(whole["client"])
    if not client or client["user"].endswith(b" -"):
        return None
    record = whole.groupdict() | client.groupdict()
    if request := REQUEST.fullmatch(whole["request"]):
        record |= request.groupdict()
        record["path"], _, record["query"] = (request["target"] or request["bare_target"] or b"").partition(
            b"?"
        )
    if b"," in client["ip"]:
        record["ip"] = client["ip"].partition(b",")[0]
        if record["forwarded_for"] is None:
            record["forwarded_for"] = client["ip"]
    if record["user"] == b'""':
        record["user"] = None
    return [None if record.get(field) == b"-" else record.get(field) for field in fields]
