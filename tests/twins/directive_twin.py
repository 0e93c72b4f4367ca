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


class Reader:
    def __init__(self, fields, dialect, header):
        self.fields, self.zeek, self.header = fields, dialect == "zeek", header

    def __call__(self, line):
        if line.startswith(b"#"):
            if named := re.match(rb"(?i)#fields\t(.*)" if self.zeek else rb"(?i)#fields:(.*)", line):
                names = named[1].split(b"\t" if self.zeek else None)
                self.header = [name.decode("utf-8", "surrogateescape") for name in names]
            return IGNORED
        cells = line.split(b"\t") if self.zeek else w3c_cells(line)
        if cells and len(cells) == len(self.header) + 1 and line.endswith(b"\t"):
            cells.pop()
        if cells is None or len(cells) != len(self.header):
            return None
        markers = (b"-", b"(empty)") if self.zeek else (b"-",)
        record = {}
        for name, cell in zip(self.header, cells, strict=True):
            record.setdefault(name, None if cell in markers else cell)
        if not self.zeek and record.get("date") and record.get("time"):
            record.setdefault("timestamp", record["date"] + b" " + record["time"])
        return [record.get(field) for field in self.fields]
