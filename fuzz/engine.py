"""Makes inputs by mutating samples, and feeds them to a target until one fails."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

LONGEST_INPUT = 40_000
COMMON_TOKENS = [
    b"\n",
    b"\r\n",
    b"\r",
    b" ",
    b"\t",
    b'"',
    b"\\",
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    "é".encode(),
]


@dataclass(frozen=True)
class Target:
    """`check` raises if the input shows a fault. Tokens are fragments that mean something in the format."""

    check: Callable[[bytes, random.Random], None]
    samples: Sequence[bytes]
    tokens: Sequence[bytes] = ()


def mutate(data: bytes, target: Target, rng: random.Random) -> bytes:
    start = rng.randint(0, len(data))
    end = min(start + rng.choice([0, 0, 1, 1, 2, 8, 40]), len(data))
    match rng.randrange(12):
        case 0:
            insert = rng.randbytes(1)
        case 1:
            insert = bytes([rng.randrange(32, 127)])
        case 2:
            insert = b""
        case 3:
            insert = data[start:end] * rng.choice([2, 3, 17, 70])
        case 4:
            donor = rng.choice(target.samples)
            insert = donor[rng.randint(0, len(donor)) :][: rng.choice([3, 12, 200])]
        case 5:
            return data[:start] + rng.choice([b"", *target.samples])
        case 6:
            insert = rng.choice(COMMON_TOKENS)
        case _:
            insert = rng.choice(target.tokens or COMMON_TOKENS)
    return data[:start] + insert + data[end:]


def make_input(target: Target, rng: random.Random) -> bytes:
    """Several variants of a few samples, since scanners carry guesses from one record to the next."""
    family = rng.choices(target.samples, k=rng.randint(1, 3))
    parts = []
    for _ in range(200 if rng.random() < 0.005 else rng.choice([1, 1, 3, 8])):
        part = rng.choice(family)
        for _ in range(rng.choice([0, 1, 1, 2, 4])):
            part = mutate(part, target, rng)
        family.append(part)
        parts.append(part)
    return b"".join(parts)[:LONGEST_INPUT]


def run_case(target: Target, seed: int, before: Callable[[bytes], object] = len) -> None:
    """Run the one case that this seed stands for. A failure carries the seed and the input."""
    rng = random.Random(seed)
    data = make_input(target, rng)
    before(data)
    try:
        target.check(data, rng)
    except Exception as error:
        error.add_note(f"--seed {seed} fails on: {data!r}")
        raise
