"""Run tasks on threads, processes or a Dask cluster, a few at a time, and hand back their results in order."""

import contextlib
import multiprocessing
import os
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Any, NamedTuple, TypeVar

from fastsnake._extras import extra
from fastsnake._inputs import whole_number

_Tag = TypeVar("_Tag")

_AHEAD = 4  # tasks in hand for each worker
CONNECT_SECONDS, WORKERLESS_SECONDS = 10.0, 60.0


class Done(NamedTuple):
    value: Any = None
    error: Exception | None = None


Task = Callable[[], Any] | Done


class Crew(NamedTuple):
    """Who does the work."""

    workers: int | None = None
    processes: bool = False
    scheduler: Any = None  # an address, or a Client

    def checked(self) -> "Crew":
        if self.workers is not None:
            whole_number(self.workers, "workers", 1, 4096)
        if self.scheduler is not None and (self.workers is not None or self.processes):
            raise ValueError("a scheduler has workers of its own; leave out workers and processes")
        return self


def in_order(tasks: Iterable[tuple[_Tag, Task]], crew: Crew) -> Iterator[tuple[_Tag, Any, Exception | None]]:
    with pool_for(crew) as pool:
        yield from pool.in_order(tasks)


def pool_for(crew: Crew) -> "_Pool":
    return _Local(crew) if crew.scheduler is None else _Cluster(crew.scheduler)


class _Pool(contextlib.AbstractContextManager["_Pool"]):
    size: int

    def submit(self, task: Callable[[], Any]) -> Any:
        raise NotImplementedError

    def outcome(self, future: Any) -> Done:
        raise NotImplementedError

    def in_order(self, tasks: Iterable[tuple[_Tag, Task]]) -> Iterator[tuple[_Tag, Any, Exception | None]]:
        """Each tag, with its task's result or else its error. A `Done` task is not sent anywhere."""
        pending = deque[tuple[_Tag, Any]]()

        def oldest() -> tuple[_Tag, Any, Exception | None]:
            tag, handle = pending.popleft()
            return tag, *(handle if isinstance(handle, Done) else self.outcome(handle))

        for tag, task in tasks:
            pending.append((tag, task if isinstance(task, Done) else self.submit(task)))
            while len(pending) >= _AHEAD * self.size:
                yield oldest()
        while pending:
            yield oldest()


class Here(_Pool):
    """In the caller's thread, so that nothing else runs while a task is timed."""

    size = 1

    def submit(self, task: Callable[[], Any]) -> Done:
        return _attempt(task)

    def __exit__(self, *_: object) -> None:
        pass


def _attempt(task: Callable[[], Any]) -> Done:
    try:
        return Done(task())
    except Exception as error:
        return Done(error=error)


def _end_with_parent() -> None:
    """Or the workers of a killed batch would wait for ever."""
    if parent := multiprocessing.parent_process():
        threading.Thread(target=lambda: (parent.join(), os._exit(1)), daemon=True).start()  # type: ignore[func-returns-value]


class _Local(_Pool):
    def __init__(self, crew: Crew) -> None:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        self.size = crew.workers or cores
        self._executor: futures.Executor = (
            futures.ProcessPoolExecutor(self.size, multiprocessing.get_context("spawn"), _end_with_parent)
            if crew.processes
            else futures.ThreadPoolExecutor(self.size)
        )

    def submit(self, task: Callable[[], Any]) -> futures.Future[Done]:
        return self._executor.submit(_attempt, task)

    def outcome(self, future: futures.Future[Done]) -> Done:
        return future.result()

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._executor.shutdown(cancel_futures=True)
        if isinstance(error, futures.BrokenExecutor):
            raise RuntimeError("a worker process died, perhaps for want of memory or of a __main__ guard") from error


class _Cluster(_Pool):
    def __init__(self, scheduler: Any) -> None:
        distributed = extra("distributed", "a scheduler")
        self._owns_client, self._killed = not isinstance(scheduler, distributed.Client), distributed.KilledWorker
        if not (isinstance(scheduler, str | distributed.Client) and scheduler):
            raise TypeError(
                f"scheduler must be an address, such as tcp://127.0.0.1:8786, or a Client; not {scheduler!r}"
            )
        try:
            self._client: Any = (
                distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
                if self._owns_client
                else scheduler
            )
        except OSError:
            raise ConnectionError(f"no Dask scheduler answers at {scheduler}; start one with: dask scheduler") from None
        self.size, self._counted_at, self._staffed_at = 1, 0.0, time.monotonic()
        self._tasks: dict[Any, Callable[[], Any]] = {}  # by the futures that are in hand

    def submit(self, task: Callable[[], Any]) -> Any:
        self._count_workers()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # which is the image
            future = self._client.submit(_attempt, task, pure=False)
        self._tasks[future] = task
        return future

    def outcome(self, future: Any) -> Done:
        """Dask gives up on every task that a worker held at several deaths, so the blame is settled by a try alone."""
        task, done = self._tasks.pop(future), self._awaited(future)
        if done is None:
            for other in self._tasks:
                self._awaited(other)
            self._tasks.pop(alone := self.submit(task))
            done = self._awaited(alone)
        return done or Done(error=RuntimeError("every worker that tried it died, perhaps for want of memory"))

    def _awaited(self, future: Any) -> Done | None:
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                self._count_workers()
            except self._killed:
                return None
            except futures.CancelledError:
                raise ConnectionError("the Dask scheduler has gone, or has cancelled the work") from None

    def _count_workers(self) -> None:
        if (now := time.monotonic()) < self._counted_at + 1:
            return
        if self._client.status != "running":
            raise ConnectionError("the Dask scheduler has gone")
        threads, self._counted_at = sum(self._client.nthreads().values()), now
        self.size, self._staffed_at = max(threads, 1), now if threads else self._staffed_at
        if now > self._staffed_at + WORKERLESS_SECONDS:
            raise ConnectionError(f"the Dask scheduler has had no workers for {WORKERLESS_SECONDS:g} s; start some")

    def __exit__(self, *_: object) -> None:
        if self._owns_client:
            self._client.close()


def with_progress(items: Iterable[_Tag], total: int | None, label: str) -> Iterator[_Tag]:
    """A bar on standard error. What is printed meanwhile appears above it."""
    from rich import console, progress

    columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
    screen = console.Console(stderr=True)
    with progress.Progress(*columns, console=screen, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(label, total=total)
        for item in items:
            bar.advance(task)
            yield item
