"""logfmt by regular expressions."""

import json
import re

KEY = re.compile(rb'([^\x00-\x20="]+)=')
FLAG = re.compile(rb"""[^\x00-\x20="'(),;{}<>]+(?<!:)""")
WORD = re.compile(rb"[^ \t]*")
GAPS = re.compile(rb"[ \t]*")
QUOTED = re.compile(rb"""("(?:[^"\\]|\\.)*+"|'.*?')[,;]?(?![^ \t])""")
ESCAPES = rb'(?:\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})+'


def key_at(line, at):
    key = KEY.match(line, at)
    if key and len(re.findall(rb"[({]", key[1])) == len(re.findall(rb"[)}]", key[1])):
        return key[1]
    return None


def end_of_unquoted(line, start):
    end = WORD.match(line, start).end()
    while end > start and (at := GAPS.match(line, end).end()) < len(line):
        key, word = key_at(line, at), WORD.match(line, at)
        if key and b"?" not in key[:-1]:
            break
        following = GAPS.match(line, word.end()).end()
        is_lone = following == len(line) or key_at(line, following)
        is_flag = FLAG.fullmatch(word[0]) and word[0][:1].islower()
        if re.fullmatch(rb"[0-9.-]+", line[start:end]) and is_lone and is_flag:
            break
        end = word.end()
    return end


def unquote(quoted):
    if quoted.startswith(b"'"):
        return quoted[1:-1]
    return re.sub(
        ESCAPES, lambda run: json.loads(b'"%s"' % run[0]).encode("utf-8", "surrogatepass"), quoted[1:-1]
    )


def read_line(line, fields):
    if re.match(rb"\t| [ \t]", line):
        return None
    record, kinds, separator, at = {}, [], None, 0
    while (at := GAPS.match(line, at).end()) < len(line):
        key = key_at(line, at)
        if key is None:
            word = WORD.match(line, at)
            if not FLAG.fullmatch(word[0]):
                return None
            record[word[0]], at = b"true", word.end()
            kinds.append("flag")
            continue
        start = at + len(key) + 1
        quoted = QUOTED.match(line, start)
        if not quoted and line.startswith(b'"', start):
            return None
        at = quoted.end() if quoted else end_of_unquoted(line, start)
        if separator is None:
            separator = line[at - 1 : at] if line[at - 1] in b",;" else b""
        record[key] = unquote(quoted[1]) if quoted else line[start:at].removesuffix(separator) or None
        kinds.append("pair")
    if kinds[0] == "flag" and kinds.count("flag") > kinds.count("pair"):
        return None
    return [record.get(field.encode()) for field in fields]
