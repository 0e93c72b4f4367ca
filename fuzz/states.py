"""The target for saved states: a changed file is refused, or is a state in which everything agrees.

Most changes are made inside the container, with valid checksums, or they would never reach the loader.
"""

import contextlib
import functools
import io
import json
import math
import pickle
import random
import tempfile
import zipfile
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

import streament as se

from .engine import Target, mutate

VALUES = [None, "", "a", "b", "x" * 20, b"a", 0, 1, 2**63 + 1, 0.5, date(2020, 1, 1), timedelta(1)]
VALUES += [
    np.datetime64(1, "ns"),
    (1, "a", np.timedelta64(1, "M")),
    Decimal("0.1"),
    Fraction(1, 3),
    2**99 + 1,
]
OPTIONS = [{}, {"missing": "drop"}, {"window": 9}, {"window": "9s"}, {"half_life": 3}, {"half_life": "3s"}]
NUMBERS = [0, 1, 2, 3, 13, 14, 127, 255, 1000, -1, 2**31, 2**62, 2**63 - 1, -(2**63), 2**64, 10**400]
METADATA = [
    *NUMBERS,
    None,
    True,
    0.0,
    0.5,
    1e308,
    math.inf,
    math.nan,
    "",
    "wall",
    "bool",
    "tuple",
    [],
    {},
    [[]],
]


@functools.cache
def originals() -> list[bytes]:
    rng, loss = random.Random(0), se.LogLoss(["a", "b"])
    loss.add("a", [0.5, 0.5])
    states: list[Any] = [loss, se.Histogram(), se.Histogram(VALUES), se.Histogram([True, False])]
    for options in OPTIONS:
        for weight in (1, 300) if "window" in options else (300, 0.3):
            states.append(se.Profile([("a", "b", "c")], target="a", convert={"c": repr}, **options))
            for time in range(12):
                states[-1].add(tuple(rng.choices(VALUES, k=3)), rng.choice([1, weight]), time)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "state")
        table = io.BytesIO(b"a,b,c\nab,1,x\nAb,2,y\n")
        se.scan(table, where={"c": ["x", "y"], "a": bool}, convert={"b": se.bins([2]), "c": str}).save(path)
        states += [se.load(path) + se.load(path)] * 4  # with notes, filters, converters, sources and states
        return [state.save(path) or path.read_bytes() for state in states]


def members_of(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members: dict[str, bytes], compression: int = zipfile.ZIP_STORED) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def as_npy(array: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def changed_fact(fact: Any, rng: random.Random) -> Any:
    if not fact or not isinstance(fact, dict | list) or rng.random() < 0.1:
        return (
            fact + rng.choice([-1, 1]) if type(fact) is int and rng.random() < 0.5 else rng.choice(METADATA)
        )
    place = rng.choice(list(fact) if isinstance(fact, dict) else range(len(fact)))
    if rng.random() < 0.05:
        del fact[place]
    elif isinstance(fact, list) and rng.random() < 0.1:
        fact.append(fact[place])
    else:
        fact[place] = changed_fact(fact[place], rng)
    return fact


def changed_array(array: np.ndarray, rng: random.Random) -> np.ndarray:
    if not len(array) or rng.random() < 0.15:
        return np.resize(array, max(0, len(array) + rng.choice([-1, 1, 300])))
    first, second = rng.randrange(len(array)), rng.randrange(len(array))
    with np.errstate(all="ignore"):
        match rng.randrange(5):
            case 0:
                return array.astype(rng.choice(["i1", "u1", "<i8", "<f8", ">i4"]))
            case 1:
                array[[first, second]] = array[[second, first]]
            case 2:
                array[first] = array[second]
            case _:
                array = array.astype(np.int64) if array.dtype.kind == "i" else array
                floats = [math.nan, math.inf, 1e308, 5e-324] * (array.dtype.kind == "f")
                array[first] = np.array(rng.choice(NUMBERS[:-2] + floats)).astype(array.dtype)
    return array


def changed_file(noise: bytes, rng: random.Random) -> bytes:
    content = rng.choice(originals())
    target = Target(check, [noise])
    if rng.random() < 0.15:
        at = rng.randrange(len(content))
        overwritten = content[:at] + rng.choice([b"\0", b"\xff", rng.randbytes(1)]) + content[at + 1 :]
        return rng.choice([overwritten, mutate(content, target, rng)])
    members = members_of(content)
    for name in rng.sample(list(members), min(len(members), rng.choice([1, 1, 2]))):
        name = "streament.json" if rng.random() < 0.4 else name
        if rng.random() < 0.1:
            members[name] = mutate(members[name], target, rng)
            break
        if name.endswith(".npy"):
            members[name] = as_npy(changed_array(np.load(io.BytesIO(members[name])), rng))
        else:
            members[name] = json.dumps(changed_fact(json.loads(members[name]), rng)).encode()
    return zipped(members)


def check_agreement(state: Any) -> None:
    for names in state.variables if isinstance(state, se.Profile) else [None]:
        histogram = state if names is None else state[names]
        counts = histogram.most_common()
        assert all(count > 0 for _, count in counts) and histogram.entropy() >= 0
        if histogram.exact and type(histogram.total) is int:
            assert (len(counts), sum(n for _, n in counts)) == (histogram.distinct, histogram.total)
            if isinstance(names, tuple) and histogram.total == state.total:
                marginal = Counter()
                for value, count in counts:
                    marginal[value[0]] += count
                assert sorted(marginal.values()) == sorted(n for _, n in state[names[0]].most_common())


def check(noise: bytes, rng: random.Random) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "state")
        path.write_bytes(changed_file(noise, rng))
        try:
            state = se.load(path)
        except se.DataError:
            return
        repr(state)
        if isinstance(state, se.LogLoss):
            assert state.value() >= 0
            return
        check_agreement(state)
        state.save(path)
        assert se.load(path).total <= state.total
        with contextlib.suppress(ValueError, OverflowError):  # its clock or its size may forbid it
            (state + se.load(path)).save(path)
        se.load(path)
        state.save(path)
        with contextlib.suppress(ValueError):  # nothing to convert, or another column
            state = se.load(path, convert={"c": repr}) if isinstance(state, se.Profile) else state
    with contextlib.suppress(ValueError, OverflowError):  # its clock, its functions or its size may forbid it
        for time in range(12, 30):
            state.add({"a": time, "b": "a"} if isinstance(state, se.Profile) else time, time=time)
    check_agreement(pickle.loads(pickle.dumps(state)))


STATES = Target(check, [b'["tuple",["int","ff"]]', b"PK\x01\x02", b"(9999999999,)"])
