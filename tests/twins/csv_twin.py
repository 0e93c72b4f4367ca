"""The CSV scanner's slow, obvious twin: one byte at a time."""

BOM = b"\xef\xbb\xbf"


def split_record(data, at, delimiter, quote, escape, trim):
    """The fields of the record at `at`, where its text stops and where the next begins. None if unclosed."""
    fields, value, kept, state = [], bytearray(), 0, "start"
    while at < len(data):
        byte = data[at]
        at += 1
        if byte == escape and at < len(data):
            value.append(data[at])
            at, kept, state = at + 1, len(value), "quoted" if state == "quoted" else "plain"
        elif state == "quoted" and byte == quote:
            state = "closed"
        elif state == "quoted" or (state == "closed" and byte == quote):
            value.append(byte)
            kept, state = len(value), "quoted"
        elif byte == delimiter:
            fields.append(bytes(value[:kept]))
            value, kept, state = bytearray(), 0, "start"
        elif byte in b"\r\n":
            return [*fields, bytes(value[:kept])], at - 1, at + (data[at - 1 : at + 1] == b"\r\n")
        elif state == "start" and byte == quote:
            state = "quoted"
        elif not (state == "start" and trim and byte == 32):
            value.append(byte)
            kept, state = kept if trim and byte == 32 else len(value), "plain"
    return None if state == "quoted" else ([*fields, bytes(value[:kept])], at, at)


def read_csv(data, field_count, delimiter=44, quote=34, escape=None, trim=True, header=b""):
    """The rows (text, with None for missing) and the line numbers of the rejected records."""
    rows, rejected, at = [], [], 0
    while at < len(data):
        start = at
        record = split_record(data, at, delimiter, quote, escape, trim)
        if record is None:
            rejected.append(len(data[:start].splitlines()) + 1)
            at = data.find(b"\n", at) + 1 or data.find(b"\r", at) + 1 or len(data)
            continue
        fields, text, at = record[0], data[at : record[1]], record[2]
        if not text.strip(bytes([delimiter]) + b" " * trim) or (header and text in (header, BOM + header)):
            continue
        if any(fields[field_count:]):
            rejected.append(len(data[:start].splitlines()) + 1)
        else:
            padded = (fields + [b""] * field_count)[:field_count]
            rows.append([field.decode("utf-8", "surrogateescape") or None for field in padded])
    return rows, rejected
