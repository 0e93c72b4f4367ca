import argparse
import tempfile
import time
from pathlib import Path

from streament._kernels.base import vectors

from .engine import run_case
from .targets import TARGETS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description="Compare a reader with its twin.")
    parser.add_argument("name", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time")
    parser.add_argument("--seed", type=int, default=0, help="of the first case; each further case adds one")
    options = parser.parse_args()
    target, paths = TARGETS[options.name], vectors.available()
    seed, deadline = options.seed, time.process_time() + options.seconds
    with tempfile.NamedTemporaryFile("w", prefix="fuzz-", suffix=".txt", delete=False) as witness:
        print(f"if the process dies, the case that killed it is in {witness.name}", flush=True)

        def record(data: bytes) -> None:
            witness.seek(0)
            witness.write(f"--seed {seed}: {data!r}\n")
            witness.truncate()

        while seed == options.seed or time.process_time() < deadline:
            vectors.choose(paths[seed % len(paths)])
            run_case(target, seed, record)
            seed += 1
    Path(witness.name).unlink()
    print(f"{options.name}: {seed - options.seed:,} cases agree with the twin")


if __name__ == "__main__":
    main()
