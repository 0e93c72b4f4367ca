"""CSV files of 5M rows"""

from collections.abc import Iterator
from functools import partial

from ..data import Data
from ..engines import Question, csv_source, drain, scan_contenders
from ..harness import Contenders, Job
from ..tables import LOG_ROWS, Maker, access_log, make, orders, table_file

READING = "reading the bytes"


def jobs(data: Data) -> Iterator[Job]:
    def setup(maker: Maker, question: Question) -> Contenders:
        path = table_file(data, maker, LOG_ROWS)
        return scan_contenders(csv_source(path), question) | {READING: lambda: drain(path.open("rb", 0))}

    for title, maker, small, large, middle in [
        ("log", access_log, "status", "ip", "path"),
        ("orders", orders, "size", "customer", "product"),
    ]:
        questions = {
            f"{small} (8 values)": Question([small]),
            f"{large} (200,000 values)": Question([large]),
            f"{small} given {middle}": Question([middle, small], conditional=True),
            f"joint of {large} and {middle}": Question([large, middle], joint=True),
            "all eight columns": Question(make(maker, 100).columns),
        }
        for name, question in questions.items():
            yield Job(f"{title}: {name}", partial(setup, maker, question), goal=3, floors=(READING,))
