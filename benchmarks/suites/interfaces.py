"""Each interface at three sizes, on addresses or small integers"""

import csv
import json
import os
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from operator import itemgetter
from pathlib import Path

import numpy as np

import streament as se

from ..data import Data, seeded
from ..engines import Question, csv_source, entropy_of_counts, grouped_sql, scan_contenders
from ..harness import OURS, Contenders, Job
from ..in_memory import counter_entropy, entropy_contenders
from ..tables import make, table_file, visits

SIZES = {"100": 100, "100,000": 100_000, "10M": 10_000_000}
IP = Question(["ip"])
NUMPY = "import numpy"
BATCHES = 10


def integers(data: Data, size: int) -> np.ndarray:
    return seeded("interfaces").integers(0, 100, data.rows(size))


def strings(data: Data, size: int) -> list[str]:
    return make(visits, data.rows(size))["ip"].to_list()


def call_on_array(data: Data, size: int) -> Contenders:
    return entropy_contenders(integers(data, size))


def call_on_list(data: Data, size: int) -> Contenders:
    return entropy_contenders(strings(data, size))


def add_values(data: Data, size: int) -> Contenders:
    values = strings(data, size)

    def ours() -> float:
        histogram = se.Histogram()
        for value in values:
            histogram.add(value)
        return histogram.entropy()

    def theirs() -> float:
        counts = defaultdict(int)  # quicker to increment than a Counter
        for value in values:
            counts[value] += 1
        return counter_entropy(counts)

    return {OURS: ours, "defaultdict": theirs}


def add_records(data: Data, size: int) -> Contenders:
    rows = data.rows(size)
    records = make(visits, min(rows, 1_000_000)).to_dicts()  # and then the same again: dicts are large
    records = list(islice(cycle(records), rows))

    def ours() -> list[float]:
        profile = se.Profile(["ip", ("page", "status")])
        for record in records:
            profile.add(record)
        return [profile.entropy("ip"), profile.joint_entropy("page", "status")]

    def theirs() -> list[float]:
        addresses, pairs = defaultdict(int), defaultdict(int)
        for record in records:
            addresses[record["ip"]] += 1
            pairs[record["page"], record["status"]] += 1
        return [counter_entropy(addresses), counter_entropy(pairs)]

    return {OURS: ours, "defaultdict": theirs}


def update(data: Data, size: int) -> Contenders:
    batches = np.array_split(integers(data, size), BATCHES)

    def ours() -> float:
        histogram = se.Histogram()
        for batch in batches:
            histogram.update(batch)
        return histogram.entropy()

    def theirs() -> float:
        counts = np.zeros(100, np.int64)
        for batch in batches:
            counts += np.bincount(batch, minlength=100)
        return entropy_of_counts(counts[counts > 0])

    return {OURS: ours, "np.bincount": theirs}


def csv_module_entropy(path: Path) -> float:
    with path.open(newline="") as file:
        rows = csv.reader(file)
        return counter_entropy(Counter(map(itemgetter(next(rows).index("ip")), rows)))


def scan(data: Data, size: int) -> Contenders:
    path = table_file(data, visits, size)
    contenders = scan_contenders(csv_source(path), IP)
    if size < 1_000_000:  # where it has a chance
        contenders["csv and Counter"] = partial(csv_module_entropy, path)
    return contenders


def read(data: Data, size: int) -> Contenders:
    path = table_file(data, visits, size)

    def ours() -> float:
        profile = se.Profile(["ip"])
        for chunk in se.read(path, ["ip"]):
            profile.update(chunk)
        return profile.entropy("ip")

    return scan(data, size) | {OURS: ours}


def python(*arguments: object) -> str:
    # The peers were installed with their bytecode, so a checkout must be allowed to keep its own.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.check_output([sys.executable, *arguments], env=environment, text=True)


def command_line(data: Data, size: int) -> Contenders:
    source = csv_source(table_file(data, visits, size))
    programs = {
        "Polars": f"import polars as pl; print(pl.scan_csv({str(source.path)!r}).group_by('ip').len()"
        ".select(pl.col('len').entropy(base=2)).collect(engine='streaming').item())",
        "DuckDB": f"import duckdb; print(duckdb.execute({grouped_sql(source.duckdb, IP)!r}).fetchone()[0])",
        "ClickHouse": f"import chdb; print(chdb.query({grouped_sql(source.clickhouse, IP)!r}))",
    }

    def ours() -> float:
        output = python("-m", "streament", "profile", source.path, "-c", "ip", "--json")
        return json.loads(output)["results"][0]["entropy"]

    peers = {name: lambda code=code: float(python("-c", code)) for name, code in programs.items()}
    return {OURS: ours, **peers, NUMPY: partial(importing, "numpy")}


def importing(module: str) -> None:
    python("-c", f"import {module}")


def imports() -> Contenders:
    modules = {
        OURS: "streament",
        NUMPY: "numpy",
        "Polars": "polars",
        "DuckDB": "duckdb",
        "PyArrow": "pyarrow",
    }
    return {name: partial(importing, module) for name, module in modules.items()}


INTERFACES = {
    "se.entropy of an array": call_on_array,
    "se.entropy of a list": call_on_list,
    "Histogram.add": add_values,
    "Profile.add": add_records,
    f"Histogram.update in {BATCHES} batches": update,
    "se.read and update": read,
    "se.scan": scan,
    "streament profile": command_line,
}


def jobs(data: Data) -> Iterator[Job]:
    for name, setup in INTERFACES.items():
        for label, size in SIZES.items():
            yield Job(f"{name}: {label} rows", partial(setup, data, size), floors=(NUMPY,))
    yield Job("import", imports, floors=(NUMPY,))
