import random

import pytest

from fuzz.engine import Target, run_case
from fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_mutated_samples_agree_with_the_twin(name, vector_path):
    first = random.Random(name + vector_path).getrandbits(32)
    for seed in range(first, first + 400):
        run_case(TARGETS[name], seed)


def test_a_failure_shows_its_seed_and_input():
    def check(data, rng):
        raise AssertionError(repr(data))

    with pytest.raises(AssertionError) as caught:
        run_case(Target(check, [b"sample"]), 7)
    assert caught.value.__notes__ == [f"--seed 7 fails on: {caught.value}"]
