"""Access logs by regular expressions."""

import re

QUOTED = rb'(?:[^"\\]|\\.)*+'
RESPONSE = rb" (?P<status>\d{3}|-) (?P<bytes>\d+|-)(?![^ ])"
BEFORE_REQUEST = re.compile(rb'(.+?)\] (?="(?!" \[))')
USUAL_TIME = re.compile(rb"(.+)\[(.{20} .{5})")
OTHER_TIME = re.compile(rb"(.+)\[([^\[]{8,35})")
AFTER_TIME = re.compile(rb'"(?P<request>%b)"%b(?P<tail>.*)' % (QUOTED, RESPONSE))
SECOND_RECORD = rb'(?<= [-+]....\] )"%b"%b' % (QUOTED, RESPONSE)
LEADING_FIELDS = re.compile(rb'[^"]*(?= (?!%b)")' % SECOND_RECORD)
WHOLE_TAIL = re.compile(rb'(?:[^"]|(?!%b)"%b")*+' % (SECOND_RECORD, QUOTED))
QUOTED_FIELD = re.compile(rb' "(%b)"(?![^ ])' % QUOTED)
MOST_QUOTED = 8
REQUEST = re.compile(
    rb"(?P<method>[A-Za-z_-]+) ++(?:(?P<target>.*?) +(?P<protocol>[A-Z]+/[0-9.]+)|(?P<bare_target>/.*?)) *"
)
LIST = re.compile(rb"[^ ]++(?:(?<=[, ]) [^ ]*+)*+")
WITH_PORT = re.compile(rb"([^:]+|.*\]):(\d+)")


def without_port(host):
    if with_port := WITH_PORT.fullmatch(host):
        host = with_port[1]
    return re.sub(rb"\A\[(.+)\]\Z", rb"\1", host)


def is_address(host):
    if re.fullmatch(rb"[0-9a-fA-F.:]+", host) and (b"::" in host or host.count(b":") == 7):
        return True
    return re.fullmatch(rb"\d+\.\d+\.\d+\.\d+", host)


def first_address(entries):
    hosts = (without_port(entry.lstrip(b" ")) for entry in entries.split(b","))
    return next(filter(is_address, hosts), None)


def names_server(entries):
    with_port = WITH_PORT.fullmatch(entries)
    return not first_address(entries) or (with_port and len(with_port[2]) <= 4 and b"," not in entries)


def split_identity(text):
    """The hosts, the ident and the user, or None."""
    hosts, dash, user = text.partition(b" - ")
    if dash:
        return hosts, b"-", user
    lists = list(LIST.finditer(text))
    if not lists:
        return None
    has_server = len(lists) > 1 and names_server(lists[0][0]) and first_address(lists[1][0])
    end = lists[1 if has_server else 0].end()
    rest = re.fullmatch(rb" ([^ ]+) (.*)", text[end:])
    return rest and (text[:end], *rest.groups())


def client_among(hosts, virtual_hosts):
    """The address and the forwarded list."""
    if bracketed := re.fullmatch(rb"(.*?) \((.*)\)", hosts):
        proxy, forwarded = bracketed.groups()
        return first_address(forwarded) or client_among_lists(proxy, virtual_hosts)[0], forwarded
    return client_among_lists(hosts, virtual_hosts)


def client_among_lists(hosts, virtual_hosts):
    lists = LIST.findall(hosts) or [b""]
    if virtual_hosts and len(lists) > 1:
        del lists[0]
    while len(lists) > 1 and names_server(lists[0]):
        del lists[0]
    chosen, following = [*lists, b""][:2]
    if b"," not in chosen:
        if not first_address(following):
            return without_port(chosen), None
        if b"," in following:
            chosen = following
    return first_address(chosen) or chosen.split(b",")[0], chosen


def quoted_fields(line, at):
    """The run of quoted fields after the size, which ends at `at`, or None if the line is not whole."""
    start = at
    if leading := LEADING_FIELDS.match(line, at):
        at = leading.end()
    follows_size, values = at == start, []
    while len(values) < MOST_QUOTED and line.startswith(b' "', at):
        field = QUOTED_FIELD.match(line, at)
        if not field:
            return None
        values.append(field[1])
        at = field.end()
    if (follows_size and len(values) == 1) or not WHOLE_TAIL.fullmatch(line, at):
        return None
    return values


def read_line(line, fields, virtual_hosts=False, places=(0, 1, 2)):
    before = BEFORE_REQUEST.match(line)
    timed = before and (USUAL_TIME.fullmatch(before[1]) or OTHER_TIME.fullmatch(before[1]))
    if not timed or not timed[1].endswith(b" ") or not timed[2][:1].isdigit():
        return None
    identity, after = split_identity(timed[1][:-1]), AFTER_TIME.fullmatch(line, before.end())
    quoted = quoted_fields(line, after.start("tail")) if identity and after else None
    if quoted is None:
        return None
    record = after.groupdict() | {"time": timed[2], "ident": identity[1]}
    record["user"] = None if identity[2] in (b'""', b"- -") else identity[2]
    record["ip"], record["forwarded_for"] = client_among(identity[0], virtual_hosts)
    if max(places[:2]) < len(quoted):
        names = zip(("referer", "agent", "forwarded_for"), places, strict=True)
        record |= {name: quoted[place] for name, place in names if place < len(quoted)}
    elif len(quoted) >= 2:
        record["referer"], record["agent"] = quoted[:2]
    if request := REQUEST.fullmatch(after["request"]):
        record |= request.groupdict()
        record["path"], _, record["query"] = (request["target"] or request["bare_target"]).partition(b"?")
    return [None if record.get(field) in (b"-", b"") else record.get(field) for field in fields]
