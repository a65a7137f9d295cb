"""The client's side of a fit: carrying its questions to the partitions, and their answers back.

A question is answered by the worker that holds the partition, so no rows travel. Answers are merged
along a tree that the partitions' order fixes, so neither placement nor a lost worker changes a bit.
"""

import asyncio
import concurrent.futures
import pickle
from collections import defaultdict
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Any

import dask
import distributed
import numpy as np

from .._native import merge_answers
from ._collections import beside, blocks
from ._partition import Partition, Summary

_FAN_IN = 8
_POLL_SECONDS = 0.5
# A pass that loses workers this many times is probably what kills them.
_MOST_LOSSES = 5


def current_client() -> Any:
    try:
        return distributed.get_client()
    except ValueError as error:
        raise ValueError("there is no Dask cluster; create a distributed.Client first") from error


def send(client: Any, value: Any) -> Any:
    """A future that each worker fetches once. Unlike a scattered one, it outlives its holders."""
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        return client.submit(pickle.loads, pickle.dumps(value), pure=False)


def release(futures: list[Any]) -> None:
    """Frees results and drops waiting tasks now, even if a traceback still refers to them."""
    for future in futures:
        future.release()


class Carrier:
    """The partitions that have rows, which stay on the workers until `close`."""

    def __init__(self, budget: float) -> None:
        self._client, self._budget = current_client(), budget
        self._partitions: list[Any] = []
        self._lengths: list[int] = []
        # The worker of each partition, once that is known.
        self._homes: list[str] = []
        self._answering: Generator[bytes | None, None, None] | None = None

    def read(
        self, estimator: Any, target: str | None, X: Any, y: Any, weights: Any
    ) -> list[Summary]:
        read = dask.delayed(partial(Partition.read, estimator, target), name="mercer-read")
        parts = zip(blocks(X), beside(X, y, "y"), beside(X, weights, "sample_weight"), strict=True)
        futures = self._client.compute([read(number, *part) for number, part in enumerate(parts)])
        summaries = self._client.gather(self._client.map(attrgetter("summary"), futures))
        filled = [at for at, summary in enumerate(summaries) if summary.rows]
        if not filled:
            raise ValueError("X has no rows")
        first = summaries[filled[0]].learned
        for at in filled:
            for name, value in summaries[at].learned.items():
                if not np.array_equal(value, first.get(name, ())):
                    raise ValueError(f"partition {at}: its columns are not those of the first")
        self._partitions = [futures[at] for at in filled]
        self._lengths = [summaries[at].rows for at in filled]
        return [summaries[at] for at in filled]

    def place(self, classes: Any, class_weights: Any) -> None:
        """Numbers the rows, and evens out the workers' shares of them."""
        for _ in self._find_homes():
            pass
        self._homes = _evened(self._homes, self._lengths, self._client.nthreads())
        placed = partial(Partition.placed, classes=classes, class_weights=class_weights)
        self._advance(placed, np.cumsum([0, *self._lengths[:-1]]).tolist())

    def share(self, landmarks: bytes) -> None:
        sent = send(self._client, landmarks)
        self._advance(Partition.with_landmarks, [sent] * len(self._partitions))

    def ask(self, question: bytes) -> None:
        self._answering = self._answer(question)

    def poll(self) -> bytes | None:
        assert self._answering is not None
        return next(self._answering)

    def close(self) -> None:
        if self._answering is not None:
            self._answering.close()
        release(self._partitions)

    def _by_home(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for at, home in enumerate(self._homes):
            places[home].append(at)
        return places

    def _advance(self, step: Callable[..., Partition], arguments: list[Any]) -> None:
        """Replaces the partitions. Any worker may redo this step if its own is lost."""
        for home, places in self._by_home().items():
            columns = [[values[at] for at in places] for values in (self._partitions, arguments)]
            options = {"workers": [home], "allow_other_workers": True, "pure": False}
            for at, future in zip(places, self._client.map(step, *columns, **options), strict=True):
                self._partitions[at] = future
        self._homes = []

    def _find_homes(self) -> Generator[None, None, None]:
        while not self._homes:
            for future in self._partitions:
                if future.status in ("error", "cancelled"):
                    future.result()
            with suppress(asyncio.TimeoutError):
                distributed.wait(self._partitions, _POLL_SECONDS)
                holders = self._client.who_has(self._partitions)
                if all(holders.get(future.key) for future in self._partitions):
                    self._homes = [holders[future.key][0] for future in self._partitions]
            yield None

    def _answer(self, question: bytes) -> Generator[bytes | None, None, None]:
        client = self._client
        for _ in range(_MOST_LOSSES):
            yield from self._find_homes()
            answers = self._submit(question)
            # A plain `gather` would wait for ever on a task whose only worker has gone.
            gathering = asyncio.run_coroutine_threadsafe(
                client.gather(answers, asynchronous=True), client.loop.asyncio_loop
            )
            try:
                while not concurrent.futures.wait([gathering], _POLL_SECONDS).done:
                    if not set(self._homes) <= set(client.nthreads()):
                        break
                    yield None
                else:
                    yield _merge(gathering.result())
                    return
            finally:
                release(answers)
            self._homes = []
        raise RuntimeError(
            f"workers died {_MOST_LOSSES} times in one pass; if they lack memory, lower cache_size "
            "or use smaller partitions"
        )

    def _submit(self, question: bytes) -> list[Any]:
        answers: list[Any] = [None] * len(self._partitions)
        for home, places in self._by_home().items():
            rows = sum(self._lengths[at] for at in places)
            task = partial(
                Partition.answer, question=question, budget=self._budget, worker_rows=rows
            )
            held = [self._partitions[at] for at in places]
            futures = self._client.map(task, held, workers=[home], pure=False)
            for at, future in zip(places, futures, strict=True):
                answers[at] = future
        while len(answers) > _FAN_IN:
            groups = [answers[at : at + _FAN_IN] for at in range(0, len(answers), _FAN_IN)]
            answers = self._client.map(_merge, groups, pure=False)
        return answers


def _merge(answers: list[bytes]) -> bytes:
    return merge_answers(answers[0], answers[1:])


def _evened(homes: list[str], lengths: list[int], threads: dict[str, int]) -> list[str]:
    """Moves only the partitions that lie mostly beyond their worker's share of the rows."""
    per_thread = sum(lengths) / max(sum(threads.values()), 1)
    room = {worker: count * per_thread for worker, count in threads.items()}
    homes, moving = list(homes), []
    for at in sorted(range(len(homes)), key=lambda at: -lengths[at]):
        if room.get(homes[at], 0) >= lengths[at] / 2:
            room[homes[at]] -= lengths[at]
        else:
            moving.append(at)
    for at in moving if room else ():
        homes[at] = max(room, key=lambda worker: (room[worker], worker == homes[at]))
        room[homes[at]] -= lengths[at]
    return homes
