"""Many images at once."""

from __future__ import annotations  # keeps the signatures in help() short

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsnake._workers import Crew, Done, Task, in_order, with_progress
from fastsnake.io.images import Contents, Source, read_plane
from fastsnake.io.stacks.axes import Channel, Frame
from fastsnake.measurements import PLANE_IN_HAND
from fastsnake.segmentation import segment


class Outcome(NamedTuple):
    """What became of one image."""

    source: Any
    """Its path; or for an array, its place in the batch."""
    value: Any
    """What the function returned, or None if it failed."""
    error: Exception | None


def batch(
    images: Iterable[Any],
    function: Callable[[NDArray[Any]], Any] = segment,
    *,
    frame: Frame = None,
    channel: Channel = None,
    workers: int | None = None,
    processes: bool = False,
    scheduler: Any = None,
    progress: bool | None = None,
) -> Iterator[Outcome]:
    """Call a function on many images, and yield an `Outcome` for each, in order.

    Work goes on only while you iterate, and only a few images for each worker are held at a time.

    Parameters
    ----------
    images : iterable of paths or arrays
    function : callable
        Is given an image's pixels; with those of a file, `measure` and `save` use its own values and pixel size.
        Set options with `functools.partial`.
    frame, channel : optional
        Of each file, as for `read_plane`.
    workers : int, optional
        By default, one for each core.
    processes : bool
        Whether the workers are processes, not threads. They take a second to start, and scale better.
    scheduler : str or distributed.Client, optional
        Work on a Dask cluster instead. Files are read here, so its workers need not see them.
    progress : bool, optional
        Whether to show a bar; by default, if standard error is a terminal.

    Examples
    --------
    >>> disk = np.hypot(*np.indices((60, 60)) - 30) < 20
    >>> for source, contour, error in batch([disk, "missing.png"]):
    ...     print(source, contour.status if contour else error.strerror)
    0 converged
    missing.png No such file or directory
    """
    if isinstance(images, str | bytes | os.PathLike):
        raise TypeError("images is one path; give several, such as sorted(Path(folder).glob('*.png'))")
    if not callable(function):
        raise TypeError(f"function must take an image, as fastsnake.segment does; not be {function!r}")
    crew = Crew(workers, processes, scheduler).checked()
    on_file = partial(_on_file, function, frame, channel)
    tasks = (_task(index, image, function, on_file, scheduler is not None) for index, image in enumerate(images))
    outcomes = map(Outcome._make, in_order(tasks, crew))
    if not (sys.stderr.isatty() if progress is None else progress):
        return outcomes
    return with_progress(outcomes, len(images) if isinstance(images, Sized) else None, "Images")


def _task(
    index: int, image: Any, on_array: Callable[[Any], Any], on_file: Callable[[Source], Any], is_remote: bool
) -> tuple[Any, Task]:
    if not isinstance(image, str | os.PathLike):
        # A camera's loop may fill the same array again before a worker has come to it.
        return index, partial(on_array, image.copy("K") if isinstance(image, np.ndarray) else image)
    return image, file_task(on_file, image, is_remote)


def file_task(work: Callable[[Source], Any], path: str | os.PathLike[str], is_remote: bool) -> Task:
    """A worker on this machine opens the file itself, and so reads only the frame that it needs."""
    try:
        return partial(work, Contents.of(path) if is_remote else path)
    except (OSError, ValueError) as error:
        return Done(error=error)


def _on_file(function: Callable[[NDArray[Any]], Any], frame: Frame, channel: Channel, source: Source) -> Any:
    token = PLANE_IN_HAND.set(plane := read_plane(source, frame=frame, channel=channel))
    try:
        return function(plane.pixels)
    finally:
        PLANE_IN_HAND.reset(token)
