"""Finds the client in the fields before an access log's time. Each of them may hold spaces."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memchr, memcmp

from ..base.digits cimport after_digits, is_digit
from .lines cimport next_mark


cdef enum:
    SERVER_PORT_DIGITS = 4  # servers listen on 80 or 8443, and clients call from 32768 and up


cdef bint split_identity(
    const uint8_t* text, const uint64_t* spaces, Py_ssize_t start, Py_ssize_t end, Identity* identity
) noexcept nogil:
    # The ident is "-" on nearly every server, and the first such word comes before all that the user sent.
    cdef Py_ssize_t gap = next_mark(spaces, start)
    while gap + 2 < end and memcmp(text + gap, b" - ", 3) != 0:
        gap = next_mark(spaces, gap + 1)
    if gap + 2 >= end:
        gap = end_of_hosts(text, spaces, start, end)
    if gap == end:
        return False
    identity.hosts = Span(start, gap)
    identity.ident = Span(gap + 1, next_mark(spaces, gap + 1))
    identity.user = Span(identity.ident.end + 1, end)
    if not identity.ident.start < identity.ident.end < end:
        return False
    # Apache writes an empty name in quotes, and a second dash is an absent X-Forwarded-For.
    if equals(text, identity.user, b'""', 2) or equals(text, identity.user, b"- -", 3):
        identity.user.start = end
    return True


cdef Py_ssize_t end_of_hosts(
    const uint8_t* text, const uint64_t* spaces, Py_ssize_t start, Py_ssize_t end
) noexcept nogil:
    """Where no dash shows it: after the first list, or after the second if the first names a server."""
    cdef Span first = list_at(text, spaces, start, end)
    cdef Span second = list_at(text, spaces, first.end, end)
    if holds_address(text, second) and (not holds_address(text, first) or has_server_port(text, first)):
        return second.end
    return first.end


cdef Client client_among(
    const uint8_t* text, const uint64_t* spaces, Span hosts, bint virtual_hosts
) noexcept nogil:
    cdef Span forwarded = in_parentheses(text, spaces, hosts)
    if forwarded.end == 0:
        return client_among_lists(text, spaces, hosts, virtual_hosts)
    cdef Span address = first_address(text, forwarded)
    if address.end == 0:
        hosts.end = forwarded.start - 2  # before " ("
        address = client_among_lists(text, spaces, hosts, virtual_hosts).address
    return client_of(address, forwarded)


cdef inline Client client_of(Span address, Span forwarded_for) noexcept nogil:
    cdef Client client
    client.address = address
    client.forwarded_for = forwarded_for
    return client


cdef inline Span in_parentheses(const uint8_t* text, const uint64_t* spaces, Span hosts) noexcept nogil:
    """The list in `10.0.0.1 (192.0.2.1, 10.0.0.9)`."""
    if hosts.end == hosts.start or text[hosts.end - 1] != c')':
        return Span(0, 0)
    cdef Py_ssize_t gap = next_mark(spaces, hosts.start)
    while gap < hosts.end and text[gap + 1] != c'(':
        gap = next_mark(spaces, gap + 1)
    if gap == hosts.end:
        return Span(0, 0)
    return Span(gap + 2, hosts.end - 1)


cdef Client client_among_lists(
    const uint8_t* text, const uint64_t* spaces, Span hosts, bint virtual_hosts
) noexcept nogil:
    """The first list that holds an address and names no server has the client, or else the last list."""
    cdef Span chosen = list_at(text, spaces, hosts.start, hosts.end)
    cdef Span following = list_at(text, spaces, chosen.end, hosts.end)
    cdef bint is_server = virtual_hosts
    while following.start < following.end and (
        is_server or not holds_address(text, chosen) or has_server_port(text, chosen)
    ):
        chosen = following
        following = list_at(text, spaces, chosen.end, hosts.end)
        is_server = False
    if not has_comma(text, chosen):
        if not holds_address(text, following):
            return client_of(without_port(text, chosen), Span(0, 0))
        if has_comma(text, following):  # the proxy stands first
            chosen = following
    cdef Span address = first_address(text, chosen)
    if address.end == 0:
        address = entry_at(text, chosen.start, chosen.end)
    return client_of(address, chosen)


cdef inline Span list_at(
    const uint8_t* text, const uint64_t* spaces, Py_ssize_t at, Py_ssize_t end
) noexcept nogil:
    """The next word, and those that commas join to it."""
    while at < end and text[at] == c' ':
        at += 1
    if at == end:
        return Span(end, end)
    cdef Py_ssize_t stop = next_mark(spaces, at)
    while stop < end and text[stop - 1] in b", ":
        stop = next_mark(spaces, stop + 1)
    return Span(at, stop)


cdef inline Span entry_at(const uint8_t* text, Py_ssize_t at, Py_ssize_t end) noexcept nogil:
    while at < end and text[at] == c' ':
        at += 1
    cdef const uint8_t* comma = <const uint8_t*>memchr(text + at, c',', end - at)
    return Span(at, end if comma == NULL else comma - text)


cdef Span first_address(const uint8_t* text, Span entries) noexcept nogil:
    """Proxies also put `unknown` in the list."""
    cdef Span entry, host
    cdef Py_ssize_t at = entries.start
    while at < entries.end:
        entry = entry_at(text, at, entries.end)
        host = without_port(text, entry)
        if is_ipv4(text, host) or is_ipv6(text, host):
            return host
        at = entry.end + 1
    return Span(0, 0)


cdef inline bint holds_address(const uint8_t* text, Span entries) noexcept nogil:
    return first_address(text, entries).end > 0


cdef inline bint has_comma(const uint8_t* text, Span span) noexcept nogil:
    return memchr(text + span.start, c',', span.end - span.start) != NULL


cdef inline bint has_server_port(const uint8_t* text, Span host) noexcept nogil:
    cdef Py_ssize_t colon = port_colon(text, host)
    return 0 < host.end - colon - 1 <= SERVER_PORT_DIGITS and not has_comma(text, host)


cdef inline Py_ssize_t port_colon(const uint8_t* text, Span host) noexcept nogil:
    """Where the port begins in `192.0.2.1:80` or `[::1]:80`, or else the end."""
    cdef Py_ssize_t colon = host.end - 1
    while colon > host.start and is_digit(text[colon]):
        colon -= 1
    if not host.start < colon < host.end - 1 or text[colon] != c':':
        return host.end
    if text[colon - 1] == c']' or memchr(text + host.start, c':', colon - host.start) == NULL:
        return colon
    return host.end


cdef inline Span without_port(const uint8_t* text, Span host) noexcept nogil:
    host.end = port_colon(text, host)
    if host.end - host.start > 2 and text[host.start] == c'[' and text[host.end - 1] == c']':
        return Span(host.start + 1, host.end - 1)
    return host


cdef inline bint is_ipv4(const uint8_t* text, Span host) noexcept nogil:
    cdef Py_ssize_t stop, at = host.start
    cdef int part
    for part in range(4):
        stop = after_digits(text, at)
        if stop == at or (part < 3 and text[stop] != c'.'):
            return False
        at = stop + 1
    return stop == host.end


cdef inline bint is_ipv6(const uint8_t* text, Span host) noexcept nogil:
    """Fewer than eight groups need a double colon, which tells an address from a time of day."""
    cdef Py_ssize_t at, colons = 0
    cdef bint is_shortened = False
    for at in range(host.start, host.end):
        if text[at] == c':':
            colons += 1
            is_shortened |= at > host.start and text[at - 1] == c':'
        elif text[at] not in b"0123456789abcdefABCDEF.":
            return False
    return is_shortened or colons == 7


cdef inline bint equals(const uint8_t* text, Span span, const char* word, Py_ssize_t length) noexcept nogil:
    return span.end - span.start == length and memcmp(text + span.start, word, length) == 0
