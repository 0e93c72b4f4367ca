from libc.stdint cimport uint8_t, uint64_t


cdef struct Span:
    Py_ssize_t start
    Py_ssize_t end  # 0 for a field that the line has no place for


# What an access log has before the time: hosts, ident and user. The hosts are the client's address, but
# may also hold a virtual host, a proxy and the X-Forwarded-For header.
cdef struct Identity:
    Span hosts
    Span ident
    Span user


cdef struct Client:
    Span address
    Span forwarded_for


# Splits text[start:end], which a space follows, and returns whether it has all three parts.
cdef bint split_identity(
    const uint8_t* text, const uint64_t* spaces, Py_ssize_t start, Py_ssize_t end, Identity* identity
) noexcept nogil

# With virtual_hosts, the first of several words is the server's name even if it is an address.
cdef Client client_among(
    const uint8_t* text, const uint64_t* spaces, Span hosts, bint virtual_hosts
) noexcept nogil
