"""Writing and following a log, one step at a time."""

import streament as se


def append(path, data):
    with open(path, "ab") as file:
        file.write(data.encode() if isinstance(data, str) else data)


def following(path, columns=None, start="beginning", **options):
    return se.follow(path, columns, start=start, interval=0, **options)


def drain(follower, column="line"):
    values = []
    for chunk in follower:
        values += chunk[column].tolist()
        if follower.is_idle:
            break
    return values
