"""The client, and what its workers can do."""

from typing import Any

from ..errors import import_extra

Future = Any


class Cluster:
    """Tasks never change their arguments, so the scheduler may run any again after losing a worker."""

    def __init__(self, client: Any) -> None:
        distributed = import_extra("distributed", "dask")
        try:
            self.client = distributed.get_client() if client is None else client
        except ValueError:
            raise ValueError(
                "there is no Dask cluster to run on: start one with distributed.Client(), pass client=, "
                "or count in this process with se.scan"
            ) from None

    def run(self, function: Any, *arguments: object) -> Future:
        # A key made from the arguments would give an old result for a file that has changed.
        return self.client.submit(function, *arguments, pure=False)

    def run_apart(self, results: int, function: Any, *arguments: object) -> list[Future]:
        """A future for each item that the function returns, so that each can travel alone."""
        whole = self.run(function, *arguments)
        return list(self.client.map(_item, [whole] * results, range(results), pure=False))

    def threads(self) -> int:
        return max(1, sum(self.client.nthreads().values()))

    def memory_per_thread(self) -> float:
        """Of the tightest worker."""
        workers = self.client.sync(self.client.scheduler.identity)["workers"].values()
        shares = [worker["memory_limit"] / worker["nthreads"] for worker in workers if worker["memory_limit"]]
        return min(shares, default=float("inf"))


def _item(items: Any, index: int) -> Any:
    return items[index]


def refuse_forgetting(options: dict[str, Any]) -> None:
    for name in "window", "half_life":
        if options.get(name) is not None:
            raise ValueError(f"{name}= needs the rows in order, which a cluster does not keep; use se.scan")
