from enum import IntFlag

class Tag(IntFlag):
    MISSING = 0x00
    EMPTY_TEXT = 0x10
    SHORT_BYTES = 0x20
    INTEGER = 0x30
    FLOAT = 0x31
    DATE = 0x32
    UNSIGNED = 0x33
    NAIVE_TIME = 0x34
    UTC_TIME = 0x36
    DURATION = 0x38
    LONG_TEXT = 0x80
    LONG_BYTES = 0x81
    OBJECT = 0xC0

class Spelling(IntFlag):
    AS_INT = 1
    AS_FLOAT = 2
    AS_BOOL = 4
