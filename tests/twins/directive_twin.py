"""W3C and Zeek logs by regular expressions."""

import re

from tests.twins.line_twin import IGNORED

QUOTED = rb'"(?:[^"]|"")*+"'


def w3c_cells(line):
    """The values, or None if a quote stays open."""
    gap = b"\t" if b"\t" in line else b" "
    cell = re.compile(rb'(?:(%s)|(?=%s|(?!"))([^%s]*))(%s|\Z)' % (QUOTED, QUOTED, gap, gap))
    cells, at = [], 0
    while found := cell.match(line, at):
        quoted, bare, separator = found.groups()
        if quoted or bare or gap == b"\t":
            cells.append(quoted[1:-1].replace(b'""', b'"') if quoted else bare)
        if not separator:
            return cells
        at = found.end()
    return None


def unquoted_cells(line):
    return line.split(b"\t") if b"\t" in line else re.findall(rb"[^ ]+", line)


def unescape(text):
    return re.sub(rb"\\x([0-9a-fA-F]{2})", lambda escape: bytes([int(escape[1], 16)]), text)


class Reader:
    def __init__(self, fields, dialect, names):
        self.fields, self.zeek, self.names = fields, dialect == "zeek", tuple(names)
        self.separator, self.markers = b"\t", {b"unset_field": b"-", b"empty_field": b"(empty)"}

    @property
    def header(self):
        return (self.names, self.separator, *self.markers.values())

    def read_directive(self, line):
        names = None
        if not self.zeek:
            if named := re.match(rb"(?i)#fields:(.*)", line):
                names = named[1].split()
        elif given := re.match(rb"#separator (.*)", line):
            self.separator = unescape(given[1].strip(b" ")) or b" "
        elif named := re.match(rb"(?i)#fields%b(.*)" % re.escape(self.separator), line):
            names = named[1].split(self.separator)
        elif given := re.match(rb"(?i)#(unset_field|empty_field)%b(.*)" % re.escape(self.separator), line):
            self.markers[given[1].lower()] = unescape(given[2])
        if names is not None:
            self.names = tuple(name.decode("utf-8", "surrogateescape") for name in names)

    def fitted(self, cells, line):
        """One cell for each name, or None. A separator may close the row."""
        if cells and len(cells) == len(self.names) + 1 and line.endswith(self.separator) and not cells[-1]:
            cells.pop()
        return cells if cells is not None and len(cells) == len(self.names) else None

    def values(self, line):
        if self.zeek:
            cells = self.fitted(line.split(self.separator), line)
            meanings = (
                {b"": None} | {self.markers[b"empty_field"]: b""} | {self.markers[b"unset_field"]: None}
            )
        else:
            cells = self.fitted(w3c_cells(line), line)
            if cells is None:
                cells = self.fitted(unquoted_cells(line), line)
                if cells and cells[-1].startswith(b'"'):
                    return None
            meanings = {b"": None, b"-": None}
        return cells and [meanings.get(cell, cell) for cell in cells]

    def __call__(self, line):
        if line.startswith(b"#"):
            self.read_directive(line)
            return IGNORED
        values = self.values(line)
        if not values:
            return None
        record = {}
        for name, value in zip(self.names, values, strict=True):
            record.setdefault(name, value)
        if not self.zeek and record.get("date") and record.get("time"):
            record.setdefault("timestamp", record["date"] + b" " + record["time"])
        return [record.get(field) for field in self.fields]
