"""Pixels that are not image: NaN, infinite and no-data values, masked values, and what is transparent.

Readers of files mask them. Every function that takes an image finds them here, and looks at a copy in which they
continue their surroundings, with the same grain, and so form no edge and no region.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsnake._inputs import checked_image, extremes, readable, row_slices
from fastsnake.kernels.compiler import Singles
from fastsnake.kernels.image.gaps import pull, push

Mask = NDArray[np.bool_]
Window = tuple[slice, slice]

MOST_CHANNELS = 4096  # to measure or to show
WHOLE = slice(None), slice(None)
# The usual stand-ins for "no data" in arrays, which cannot say so: these two, and the likes of 1e20 and -3.4e38.
STAND_INS, HUGE = (-9999, -99999), 1e19
_FLOAT_LIMITS = 3.4e38, 1.797e308  # to the three digits that they are often typed with
_RIM = 8  # px around gaps, from which they are filled
_GRAINS = 65_521  # random numbers, which then repeat
_DWARFED = 1e-9  # the other values are at most this share of a huge one that is not data


class Image(NamedTuple):
    """An argument that has been checked. Its values have not been looked at."""

    values: NDArray[Any]  # (rows, columns) or (rows, columns, channels)
    masked: Mask | None  # of the same shape

    @classmethod
    def of(cls, image: ArrayLike, name: str = "image", most_channels: int = 4) -> "Image":
        if type(image) is not np.ndarray:
            image = getattr(image, "pixels", image)
            if getattr(image, "mode", None) in ("RGBA", "LA"):  # Pillow's
                image = without_alpha(np.asarray(image))[0]
            if isinstance(image, np.ma.MaskedArray):
                return cls(
                    checked_image(image.data, name, most_channels), np.asarray(image.mask) if image.mask.ndim else None
                )
        return cls(checked_image(image, name, most_channels), None)

    @classmethod
    def of_result(cls, image: ArrayLike, shape: tuple[int, int]) -> "Image":
        """The one that a result of this shape belongs to, with any number of channels."""
        if (found := cls.of(image, most_channels=MOST_CHANNELS)).shape != shape:
            raise ValueError(f"image has shape {found.values.shape}, but the contour belongs to one of {shape}")
        return found

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    def gaps(self, window: Window = WHOLE) -> Mask | None:
        """Within the window, for each channel; or None if there is none."""
        values, masked = self.values[window], None if self.masked is None else self.masked[window]
        masked = masked if masked is not None and masked.any() else None
        if values.dtype.kind not in "if" or not values.size:
            return masked
        low, high = extremes(values) if values.dtype.kind == "f" else (float(values.min()), 0.0)
        if STAND_INS[0] < low and high < HUGE:
            return masked
        found = ~np.isfinite(values) if masked is None else masked | ~np.isfinite(values)
        if not math.isfinite(low + high) or masked is not None:
            low, high = _range_of(values, found)
        _add_stand_ins(values, found, low, high)
        return found if found.any() else None

    def seen(self, window: Window = WHOLE) -> tuple[NDArray[Any], Mask | None]:
        """All values as kernels read them, with the window's gaps filled; and its pixels that no channel shows."""
        values = readable(self.values)
        if (gaps := self.gaps(window)) is None:
            return values, None
        values = values.copy("K")
        for plane, holes in zip(
            *(np.moveaxis(np.atleast_3d(each), 2, 0) for each in (values[window], gaps)), strict=True
        ):
            _fill(plane, holes)
        return values, gaps if gaps.ndim == 2 else np.logical_and.reduce([*np.moveaxis(gaps, 2, 0)])

    def require_seen(self, name: str = "image") -> tuple[NDArray[Any], Mask | None]:
        values, hidden = self.seen()
        if hidden is not None and hidden.all():
            raise ValueError(f"{name} holds nan, no-data or masked values everywhere; there is nothing to look at")
        return values, hidden


def without_alpha(picture: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any] | None]:
    """Of colours and alpha: what to outline, what to measure, and alpha itself unless it is the same everywhere."""
    colours, alpha = picture[..., 0] if picture.shape[2] == 2 else picture[..., :-1], picture[..., -1]
    if alpha.min() == alpha.max():
        return colours, colours, None
    values, first = masked(colours, alpha == 0), colours[np.unravel_index(alpha.argmax(), alpha.shape)]
    # An icon, or a mask painted on a clear layer, has one colour, and all that there is to see lies in its alpha.
    for top, bottom in row_slices(0, len(alpha), 100 * alpha.shape[1]):
        if (colours[top:bottom] != first)[alpha[top:bottom] != 0].any():
            return values, values, alpha
    return alpha, values, alpha


def masked(values: NDArray[Any], is_hidden: Mask) -> NDArray[Any]:
    """A masked array only if anything is."""
    if not is_hidden.any():
        return values
    return np.ma.MaskedArray(
        values, is_hidden if is_hidden.ndim == values.ndim else np.dstack([is_hidden] * values.shape[2])
    )


def gaps_as_zero(mask: Any) -> Any:
    """In a mask or a label image, they are background."""
    if not (isinstance(mask, np.ndarray) and mask.ndim > 1 and mask.size):
        return mask
    gaps = Image(np.asarray(mask), np.ma.getmaskarray(mask) if np.ma.is_masked(mask) else None).gaps()
    return np.asarray(mask) if gaps is None else np.where(gaps, mask.dtype.type(0), np.asarray(mask))


def noise_level(plane: NDArray[Any], gaps: Mask | None = None) -> float:
    """The standard deviation of white noise that would give the plane's median mixed difference."""
    rows, columns = (slice(0, size - 1, 1 + size // 256) for size in plane.shape)
    corners = [np.s_[down : down - 1 or None, across : across - 1 or None] for down in (0, 1) for across in (0, 1)]
    first, second, third, fourth = (plane[corner][rows, columns] for corner in corners)
    mixed = first - third - second + fourth
    if gaps is not None:
        mixed = mixed[~np.logical_or.reduce([gaps[corner][rows, columns] for corner in corners])]
    return float(np.median(np.abs(mixed))) / 1.349 if mixed.size else 0.0


def _range_of(values: NDArray[Any], gaps: Mask) -> tuple[float, float]:
    rest = values[~gaps]
    return (float(rest.min()), float(rest.max())) if rest.size else (0.0, 0.0)


def _add_stand_ins(values: NDArray[Any], gaps: Mask, low: float, high: float) -> None:
    """They count only if they stand well apart from the rest, as an image may have any scale."""
    if max(-low, high) >= HUGE:
        sizes = np.abs(values)
        least, most = _range_of(values, gaps | (is_huge := sizes >= HUGE))
        smallest = float(sizes[is_huge & ~gaps].min())
        is_limit = any(math.isclose(smallest, limit, rel_tol=1e-3) for limit in _FLOAT_LIMITS)
        if (is_limit or least < most) and max(-least, most) < _DWARFED * smallest and not (gaps | is_huge).all():
            gaps |= is_huge
            low = least
    if low in STAND_INS and _range_of(values, gaps | (values == low))[0] > low / 2:
        gaps |= values == low


def _fill(plane: NDArray[Any], gaps: Mask) -> None:
    """In place, from the pixels around them."""
    rows, columns = np.flatnonzero(gaps.any(1)), np.flatnonzero(gaps.any(0))
    if not rows.size:
        return
    near = tuple(slice(max(some[0] - _RIM, 0), some[-1] + 1 + _RIM) for some in (rows, columns))
    plane, gaps = plane[near], gaps[near]
    np.copyto(plane, plane.flat[gaps.argmin()] if not gaps.all() else 0, where=gaps)
    low, high = extremes(plane)
    if not (span := high / 2 - low / 2):
        return
    fine = np.empty((2, *plane.shape), np.float32)
    for top, bottom in row_slices(0, len(plane), 20 * plane.shape[1]):
        fine[1, top:bottom] = ~gaps[top:bottom]
        fine[0, top:bottom] = (plane[top:bottom] * np.float64(0.5) - low / 2) / span * fine[1, top:bottom]
    grain, found = noise_level(fine[0], gaps), _pull_push(fine)[gaps]
    found += grain * np.resize(
        np.random.default_rng(0).standard_normal(min(found.size, _GRAINS), np.float32), found.size
    )
    found = (found.clip(0, 1) * np.float64(span) + low / 2) * 2
    plane[gaps] = (
        found
        if plane.dtype.kind == "f"
        else np.rint(found).clip(low, np.nextafter(high, low) if high > 2**53 else high)
    )


def _pull_push(fine: Singles) -> Singles:
    if fine[0].size == 1:
        return fine[0] / fine[1]
    coarse = np.empty((2, *((size + 1) // 2 for size in fine.shape[1:])), np.float32)
    for top, bottom in row_slices(0, coarse.shape[1], 4 * fine.shape[2]):
        pull(fine, top, bottom, coarse)
    values = _pull_push(coarse)
    for top, bottom in row_slices(0, fine.shape[1], 2 * fine.shape[2]):
        push(values, top, bottom, fine)
    return fine[0]
