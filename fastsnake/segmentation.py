"""From an image to the outline of its object."""

from __future__ import annotations  # keeps the signatures in help() short

from typing import Any, Literal

from numpy.typing import ArrayLike

from fastsnake._result import with_origin
from fastsnake._reuse import Job, Resumable, deadline_in, options_of
from fastsnake._search.aligner import Aligner
from fastsnake._search.prompts import Options
from fastsnake._search.visible import search_of
from fastsnake.contour import Contour
from fastsnake.core.gaps import Image
from fastsnake.names import Feature


def segment(
    image: ArrayLike,
    *,
    point: ArrayLike | None = None,
    box: ArrayLike | None = None,
    feature: Feature | ArrayLike = "auto",
    prior: Literal["ellipse"] | ArrayLike | Contour | None = None,
    denoise: Literal["tv", "diffusion"] | None = None,
    effort: int = 2,
    history: bool = False,
    max_seconds: float | None = None,
) -> Contour:
    """Outline an object, with no start and no tuning.

    Parameters
    ----------
    image : (rows, columns) or (rows, columns, 1 to 4) array
        Any real dtype and memory layout. Its brightness scale and offset do not matter. NaN, no-data and masked
        values lie outside the picture.
    point : (row, column), optional
        A place on the object. The result contains it.
    box : (top, left, bottom, right), optional
        Half-open, and may be loose. The result lies inside it. With neither prompt, the image's most
        distinct object is outlined, with a preference for large and central ones.
    feature : "auto", "edges", "ridges", "regions", "lines" or (rows, columns) array
        What marks the boundary. "auto" weighs steps in brightness or colour ("edges"), bright or dark rims
        ("ridges") and changes of colour and texture ("regions"). With "lines" it is the strokes of a drawing,
        dark or bright. An array is your own map, large along the boundary; the image is then not looked at.
    prior : "ellipse", (n, 2) array or Contour, optional
        The object's shape, at any position, scale and rotation.
    denoise : "tv" or "diffusion", optional
        Smooth the image while searching, by total variation or anisotropic diffusion.
    effort : 1, 2 or 3
        Trades time for accuracy.
    history : bool
        Whether to record the best outline after each stage of the search.
    max_seconds : float, optional
        Once this has passed, stop after the stage in hand with the best outline so far, and the status "time_limit".

    Returns
    -------
    Contour
        With its `confidence` and `runners_up`. If there is only noise or a blank, it has no points, and the
        status "no_object".

    Examples
    --------
    >>> import numpy as np
    >>> rows, columns = np.indices((100, 160))
    >>> disks = (np.hypot(rows - 40, columns - 50) < 25) | (np.hypot(rows - 70, columns - 120) < 15)
    >>> contour = segment(disks, point=(75, 115))
    >>> print(contour.status, round(contour.perimeter / (2 * np.pi)))
    converged 15
    """
    options: dict[str, Any] = {
        "feature": feature,
        "prior": prior,
        "denoise": denoise,
        "effort": effort,
        "history": history,
    }
    call: dict[str, Any] = {"point": point, "box": box, "max_seconds": max_seconds}
    return with_origin(Segmenter(**options)(image, **call), "segment", image, call | options)


class Segmenter(Resumable):
    """`segment` with its options checked once, for one thread. A step is a stage of the search.

    Parameters
    ----------
    **options
        `segment`'s `feature`, `prior`, `denoise`, `effort` and `history`.

    Examples
    --------
    >>> import numpy as np
    >>> segmenter = Segmenter(effort=1)
    >>> segmenter.begin(np.hypot(*np.indices((100, 100)) - 50) < 25)
    >>> print(segmenter.step(3), segmenter.contour.status, segmenter.finish().status)
    True time_limit converged
    """

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self._options, self._aligner = Options(options_of(segment, options, ("point", "box", "max_seconds"))), Aligner()

    def __call__(
        self,
        image: ArrayLike,
        *,
        point: ArrayLike | None = None,
        box: ArrayLike | None = None,
        max_seconds: float | None = None,
    ) -> Contour:
        """`begin` and `finish`."""
        deadline = deadline_in(max_seconds)
        return self._complete(self._search(image, point, box), deadline)

    def begin(self, image: ArrayLike, *, point: ArrayLike | None = None, box: ArrayLike | None = None) -> None:
        """Start a search in place of the last. The image is not copied, and is read until the search ends."""
        self._start(self._search(image, point, box))

    def _search(self, image: ArrayLike, point: ArrayLike | None, box: ArrayLike | None) -> Job:
        subject = self._options.subject(Image.of(image))
        return search_of(subject, self._options.request(subject.shape, point, box), self._aligner)
