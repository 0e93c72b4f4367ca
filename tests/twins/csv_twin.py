"""The CSV scanner's slow, obvious twin: one byte at a time."""

import re

FILLER = re.compile(rb"(?:\0|\xef\xbb\xbf)*")


def split_record(data, at, delimiter, quote, escape, trim):
    """The record at `at`: its values, its fields as written, and where the next begins. None if it is bad."""
    values, written, value, kept, state = [], [], bytearray(), 0, "start"
    start = field_start = at
    spans_lines = has_closed = is_loose = False
    while at < len(data):
        byte = data[at]
        at += 1
        if has_closed and byte not in (delimiter, *b" \r\n") and not (state == "closed" and byte == quote):
            if spans_lines:
                return None
            is_loose, has_closed = True, False
        if byte == escape and at < len(data):
            value.append(data[at])
            at, kept, state = at + 1, len(value), "quoted" if state == "quoted" else "plain"
        elif state == "quoted" and byte == quote:
            state, has_closed = "closed", True
        elif state == "quoted" or (state == "closed" and byte == quote):
            value.append(byte)
            kept, state, has_closed = len(value), "quoted", False
            spans_lines |= byte in b"\r\n"
        elif byte == delimiter:
            values.append(bytes(value[:kept]))
            written.append(data[field_start : at - 1])
            value, kept, state, field_start = bytearray(), 0, "start", at
            spans_lines = has_closed = False
        elif byte in b"\r\n":
            stop, at = at - 1, at + (data[at - 1 : at + 1] == b"\r\n")
            break
        elif state == "start" and byte == quote:
            state = "quoted"
        elif not (state == "start" and trim and byte == 32):
            value.append(byte)
            kept, state = kept if trim and byte == 32 else len(value), "plain"
    else:
        stop = at
    if state == "quoted" or (is_loose and escape and bytes([escape, quote]) in data[start:stop]):
        return None
    return [*values, bytes(value[:kept])], [*written, data[field_start:stop]], at


def bare(field, quote):
    field = field.removesuffix(b"\r").strip(b" ")
    return field[1:-1].strip(b" ") if len(field) > 1 and field[0] == field[-1] == quote else field


def header_order(fields, names):
    """The position of each name, if the fields are two or more of them and nothing else."""
    fields = fields[: len(names)] + [field or None for field in fields[len(names) :]]
    named = [field for field in fields if field is not None]
    if len(named) == len(set(named)) > 1 and set(named) <= set(names):
        return [fields.index(name) if name in fields else None for name in names]
    return None


def is_comment(written, fits):
    is_punctuated = not fits and all(field.startswith(b" ") for field in written[1:])
    is_padded = written[1:] and not any(field.removesuffix(b"\r") for field in written[1:])
    return (is_punctuated or is_padded) and re.match(
        rb"#+ " if written[1:] else rb"#+(?: |\r?\Z)", written[0]
    )


def read_csv(data, field_count, delimiter=44, quote=34, escape=None, trim=True, names=(), has_titles=False):
    """The rows (text, with None for missing) and the line numbers of the rejected records.

    A later header may hold `names` in any order. With `has_titles`, one field above it is its title.
    """
    rows, rejected, at, order, is_below_title = [], [], 0, range(field_count), False
    while (start := FILLER.match(data, at).end()) < len(data):
        line = len((data[:start] + b".").splitlines())
        record = split_record(data, start, delimiter, quote, escape, trim)
        is_below_title &= start == at and record is not None
        if record is None:
            rejected.append(line)
            at = start + len(data[start:].splitlines(keepends=True)[0])
            continue
        values, written, at = record
        if not b"".join(written).removesuffix(b"\r").strip(b" " * trim):
            continue
        fields = [bare(field, quote) for field in written]
        width = 1 + max(place for place in order if place is not None)
        may_be_title = False
        if found := header_order(fields, list(names)):
            order = found
            if is_below_title:
                rows.pop()
        elif is_comment(written, len(values) == width):
            pass
        elif any(values[width:]):
            rejected.append(line)
        else:
            row = [b"" if place is None or place >= len(values) else values[place] for place in order]
            rows.append([value.decode("utf-8", "surrogateescape") or None for value in row])
            may_be_title = has_titles and len(values) == 1
        is_below_title = may_be_title
    return rows, rejected


def count_lines(data):
    """Filler alone makes no last line."""
    lines = data.splitlines(keepends=True)
    return len(lines) - bool(lines and FILLER.fullmatch(lines[-1]))
