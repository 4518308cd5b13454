"""What results remember of the call that made them, and how they show themselves."""

import base64
import html
import math
import weakref
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fastsnake.core.gaps import Image

_Result = TypeVar("_Result", bound="Result")

# Both sides are weak, so that keeping results never keeps their images.
_IMAGES: weakref.WeakKeyDictionary["Result", weakref.ref[Any]] = weakref.WeakKeyDictionary()


_MOST_LISTED = 4096  # numbers of an argument; a larger one, such as a map, is only described


def with_origin(result: _Result, function: str, image: ArrayLike, arguments: dict[str, Any]) -> _Result:
    if isinstance(pixels := getattr(image, "pixels", image), np.ndarray):
        _IMAGES[result] = weakref.ref(pixels)
    vars(result)["settings"] = {"function": function} | {name: plain(value) for name, value in arguments.items()}
    return result


def plain(value: Any) -> Any:
    """As JSON can hold it, and with no hold on the caller's arrays."""
    if value is None or type(value) in (str, bool, int) or (type(value) is float and math.isfinite(value)):
        return value
    value = getattr(value, "points", value) if isinstance(value, Result) else value
    if isinstance(value, np.ndarray | np.generic | list | tuple) and (array := np.asarray(value)).dtype.kind in "biuf":
        is_listed = array.size <= _MOST_LISTED and np.isfinite(array).all()
        return (
            (array.astype(float) if array.dtype.kind == "f" else array).tolist()
            if is_listed
            else f"an array of shape {array.shape}"
        )
    return getattr(value, "__qualname__", None) or repr(value)


class Result:
    shape: tuple[int, int]
    settings: Mapping[str, Any] = MappingProxyType({})

    def plot(self, image: ArrayLike | None = None, ax: Any = None, **style: Any) -> Any:
        """Draw with Matplotlib, and return the axes.

        Parameters
        ----------
        image : array, optional
            By default the array that `segment`, `refine`, `align` or `segment_many` was given, if it still exists
            and the axes show no image yet.
        ax : matplotlib.axes.Axes, optional
            By default the current ones.
        **style
            For `Axes.plot`, such as `color` or `linewidth`.
        """
        from fastsnake import plot

        ax = ax or plot.current_axes()
        shown = Image.of_result(image, self.shape) if image is not None else None if ax.images else self._image()
        plot.on_axes(self._curves(), self.shape, shown, ax, style)
        return ax

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from fastsnake import plot

        picture = base64.b64encode(plot.png(plot.Backdrop(self._image(), self.shape, 1024).beneath(self._curves())))
        tag = f'<img src="data:image/png;base64,{picture.decode()}" style="max-height:24em" alt="The outline">'
        return {"image/png": picture.decode(), "text/html": f"{tag}<pre>{html.escape(repr(self))}</pre>"}

    def _image(self) -> Image | None:
        image = _IMAGES.get(self, lambda: None)()
        return None if image is None else Image.of_result(image, self.shape)

    def _same_origin(self, result: _Result) -> _Result:
        if self in _IMAGES:
            _IMAGES[result] = _IMAGES[self]
        vars(result)["settings"] = dict(self.settings)
        return result

    def _curves(self) -> Sequence[Any]:
        return [self]
