"""What objects that keep their memory have in common."""

import contextlib
import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._inputs import WORK_PER_CALL, aligned_singles, real_number, whole_number
from fastsnake.contour import Contour

_TIMED_WORK = 20_000  # between looks at the clock


class Pool:
    """Buffers by name, which only grow. Their contents are whatever was left in them."""

    def __init__(self) -> None:
        self._buffers: dict[str, NDArray[Any]] = {}

    def take(self, name: str, size: int, dtype: type = np.float64) -> NDArray[Any]:
        if name not in self._buffers or self._buffers[name].size < size:
            # Room to spare, so that a run of slowly growing objects does not allocate for each.
            room = size + size // 2 * (name in self._buffers)
            self._buffers[name] = aligned_singles(room) if dtype is np.float32 else np.empty(room, dtype)
        return self._buffers[name][:size]

    def zeros(self, name: str, size: int, dtype: type) -> NDArray[Any]:
        buffer = self.take(name, size, dtype)
        buffer.fill(0)
        return buffer


class Exclusive(contextlib.AbstractContextManager[None]):
    """Kernels run without the GIL, so two callers in one object's memory could crash the process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        if not self._lock.acquire(blocking=False):
            raise RuntimeError("this object is already at work; give each thread its own")

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Exclusive, ()


def options_of(function: Callable[..., Any], given: dict[str, Any], per_call: tuple[str, ...]) -> dict[str, Any]:
    """The function's keyword defaults, with those that are given in their place."""
    defaults = function.__kwdefaults__ or {}
    for name in given:
        if name in per_call:
            raise TypeError(f"{name} is not an option here; give it to each call of a Refiner or Segmenter")
        if name not in defaults:
            raise TypeError(f"{name} is not an option of {function.__name__}, whose options apply here")
    return defaults | given


def deadline_in(max_seconds: float | None) -> float:
    return time.perf_counter() + (
        math.inf if max_seconds is None else real_number(max_seconds, "max_seconds", 0, math.inf)
    )


class Job:
    """One run."""

    budget = 0  # the most work for a kernel call, where the job can choose

    def slices(self) -> Iterator[bool]:
        """Do it piece by piece, saying after each whether a whole step has ended."""
        raise NotImplementedError

    def contour(self) -> Contour:
        """The result; or until there is one, the best so far."""
        raise NotImplementedError


class Resumable:
    """Runs one job at a time, at the caller's pace."""

    def __init__(self) -> None:
        self._job: Job | None = None
        self._slices: Iterator[bool] = iter(())
        self._exclusive = Exclusive()

    def step(self, count: int = 1) -> bool:
        """Take up to `count` steps. Returns whether there are more."""
        count = whole_number(count, "count", 1)
        with self._exclusive, self._working() as job:
            job.budget = 0
            return count in itertools.accumulate(map(int, self._slices))

    def finish(self, max_seconds: float | None = None) -> Contour:
        """Go on to the end, or until the time is up. The status is then "time_limit", and the run can be resumed."""
        deadline = deadline_in(max_seconds)
        with self._exclusive:
            return self._until(deadline)

    @property
    def contour(self) -> Contour:
        """The best so far. Until the run has ended, its status is "time_limit"."""
        with self._exclusive, self._working() as job:
            return job.contour()

    def _start(self, job: Job) -> None:
        with self._exclusive:
            self._job, self._slices = job, job.slices()

    def _complete(self, job: Job, deadline: float) -> Contour:
        with self._exclusive:
            self._job, self._slices = job, job.slices()
            return self._until(deadline)

    def _until(self, deadline: float) -> Contour:
        with self._working() as job:
            job.budget = WORK_PER_CALL if deadline == math.inf else _TIMED_WORK
            for _ in self._slices:
                if time.perf_counter() >= deadline:
                    break
            return job.contour()

    @contextlib.contextmanager
    def _working(self) -> Iterator[Job]:
        """A job that raises, or is interrupted, is dropped."""
        job, self._job = self._job, None
        if job is None:
            raise RuntimeError("there is no run to go on with; call begin first")
        yield job
        self._job = job
