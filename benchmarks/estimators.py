"""Each entropy estimator's error and interval coverage, and its agreement with infomeasure.

Run as `python -m benchmarks.estimators`. It prints the tables of docs/estimators.md.
"""

import argparse
import logging

import infomeasure
import numpy as np
from scipy.stats import entropy

from streament.measures import METHODS, corrected_entropy, estimate

# (Zipf exponent, values, draws). An exponent of 0 is a uniform source.
SOURCES = [
    (0, 100, 10_000),
    (0, 1000, 2000),
    (0, 10_000, 2000),
    (1, 100, 10_000),
    (1, 1000, 2000),
    (1, 10_000, 10_000),
    (1, 100_000, 2000),
    (1.5, 100_000, 2000),
    (2, 1000, 100),
]
INFOMEASURE_NAMES = {"plugin": "discrete", "shrinkage": "shrink"}


def zipf(exponent, values):
    weights = np.arange(1.0, values + 1) ** -exponent
    return weights / weights.sum()


def print_table(title, header, rows):
    print(f"\n{title}\n")
    for cells in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(cells)} |")


def measure_accuracy(trials):
    errors, coverage = [], []
    for exponent, values, draws in SOURCES:
        rng, source = np.random.default_rng(0), zipf(exponent, values)
        truth = entropy(source, base=2)
        samples = (rng.multinomial(draws, source) for _ in range(trials))
        found = np.array([[estimate(counts, method) for method in METHODS] for counts in samples])
        value, stderr, low, high = found.transpose(2, 0, 1)
        label = [f"{f'Zipf {exponent}' if exponent else 'uniform'}, {values:,}", f"{draws:,}"]
        bias, rmse = (value - truth).mean(axis=0), np.sqrt(((value - truth) ** 2).mean(axis=0))
        errors.append(label + [f"{r:.3f} ({b:+.3f})" for r, b in zip(rmse, bias, strict=True)])
        covered = ((low <= truth) & (truth <= high)).mean(axis=0)
        naive = (abs(value - truth) <= 1.96 * stderr)[:, 0].mean()
        width = np.median((high - low)[:, METHODS.index("chao-wang-jost")])
        coverage.append(label + [f"{share:.0%}" for share in (*covered, naive)] + [f"{width:.3f}"])
    header = ["source, values", "draws", *METHODS]
    print_table("Root mean square error (and bias), in bits", header, errors)
    print_table("Coverage of the interval", [*header, "naive", "width"], coverage)


def compare_with_infomeasure():
    logging.disable(logging.WARNING)
    rng = np.random.default_rng(0)
    shapes = [(0, 10, 500), (0, 100, 100), (1, 50, 200), (1, 1000, 500), (2, 1000, 300)]
    samples = [rng.choice(values, draws, p=zipf(exponent, values)) for exponent, values, draws in shapes]
    rows = []
    for method in METHODS:
        approach = INFOMEASURE_NAMES.get(method, method.replace("-", "_"))
        ours = [corrected_entropy(np.bincount(sample), method) for sample in samples]
        with np.errstate(over="ignore"):  # Its NSB integrand overflows, and the result is then NaN.
            theirs = [infomeasure.entropy(sample, approach=approach, base=2) for sample in samples]
        rows.append([method, *(f"{abs(a - b):.1e}" for a, b in zip(ours, theirs, strict=True))])
    header = ["method", *(f"Zipf {exponent}, {values}" for exponent, values, _ in shapes)]
    print_table(f"Difference from infomeasure {infomeasure.__version__}, in bits", header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500, help="samples from each source")
    measure_accuracy(parser.parse_args().trials)
    compare_with_infomeasure()
