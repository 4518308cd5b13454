"""Read masks and label images, as people paint and save them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._many.labels import objects_of
from fastsnake.contour import as_drawn
from fastsnake.core.gaps import gaps_as_zero
from fastsnake.io.shapes.outline import Outline
from fastsnake.plane import Plane

Background = int | str | None

_MOST_LONE = 0.1  # pixels unlike all four neighbours, for each change along a row
_CLEAR_MAJORITY = 0.9  # of the border
_WHITES = 1, 255, 65535
# Pascal VOC and the sets that follow it draw a rim of this index, about 5 px wide, where they give no label.
_VOID, _VOID_COLOUR, _WIDEST_VOID, _MOST_CLASSES = 255, (224, 224, 192), 7, 100
_MOST_PAINTS = 4096


def read(plane: Plane, background: Background) -> list[Outline]:
    labels, outlines = labels_in(plane, background), []
    for label, pieces in objects_of(labels, labels.shape):
        contour = as_drawn([ring for piece in pieces for ring in piece], labels.shape)
        number = None if labels.dtype == bool else label
        outlines.append(
            Outline(contour.points, "area", "", number, plane.frame, contour, other_rings=contour.other_rings)
        )
    return outlines


def labels_in(plane: Plane, background: Background = None) -> NDArray[Any]:
    """Whole numbers with 0 for the background, or for a plain mask bools. Colours are numbered in order."""
    picture, alpha = np.atleast_3d(gaps_as_zero(plane.values)), plane.alpha
    if alpha is not None and plane.indices is None and alpha.min() < alpha.max() / 2:
        return _without_ground(_painted_on_clear(_packed(picture), alpha), picture, background)
    is_colour = picture.shape[2] > 1 and bool((picture != picture[..., :1]).any())
    has_indices = plane.indices is not None and (is_colour or alpha is not None)
    values = plane.indices if has_indices else _numbered(_packed(picture)) if is_colour else picture[..., 0]
    assert values is not None
    low, high = values.min(), values.max()
    is_plain = bool(((values == low) | (values == high)).all())
    if not is_plain:
        _require_flat(values)
        values = _without_void(values, picture)
    if background is not None:
        ground = _named_ground(values, picture, background, has_indices)
    else:
        # In a palette, black or what is clear may have any index.
        blacks = values[~picture.any(2)] if has_indices else values[:0, 0]
        is_black_ground = len(blacks) and (
            is_plain or alpha is not None or (_border_of(values) == blacks[0]).mean() > 0.5
        )
        colours = picture if is_colour and not has_indices else None
        ground = _usual_ground(values, blacks[0] if is_black_ground else 0, is_plain, colours)
    if is_plain and ground in (low, high) and (ground or high in _WHITES or high % 1):
        return values != ground
    if not ground:
        return values
    return np.where(
        values == ground, 0, np.where(values == 0, int(high) + 1, values.astype(np.result_type(values, np.int64)))
    )


def _border_of(values: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([values[0], values[-1], values[1:-1, 0], values[1:-1, -1]])


def _without_ground(paints: NDArray[Any], picture: NDArray[Any], background: Background) -> NDArray[Any]:
    """A layer may have a ground of its own, with clear margins, or with the objects erased from it."""
    if background is not None:
        return np.where(
            paints == _named_ground(np.where(paints, paints, -1), picture, background, False),
            paints.dtype.type(0),
            paints,
        )
    if paints.dtype == bool:
        return ~paints if _border_of(paints).mean() > _CLEAR_MAJORITY else paints
    rows, columns = np.flatnonzero(paints.any(1)), np.flatnonzero(paints.any(0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    met = np.bincount(_border_of(paints[box]), minlength=2)[1:]
    colour = picture[paints == (ground := met.argmax() + 1)][0]
    is_ground = met.max() > _CLEAR_MAJORITY * met.sum() and (colour == colour[0]).all() and colour[0] in (0, *_WHITES)
    return np.where(paints == ground, 0, paints - (paints > ground)) if is_ground else paints


def _packed(picture: NDArray[Any]) -> NDArray[Any]:
    return picture[..., :3].astype(np.int64) @ (1 << 32, 1 << 16, 1)[: picture.shape[2]]


def _numbered(packed: NDArray[Any]) -> NDArray[Any]:
    return np.searchsorted(np.unique(np.append(packed, 0)), packed)


def _require_flat(values: NDArray[Any]) -> None:
    changes, steps = values[:, 1:] != values[:, :-1], values[1:] != values[:-1]
    lone = changes[1:-1, 1:] & changes[1:-1, :-1] & steps[1:, 1:-1] & steps[:-1, 1:-1]
    if np.count_nonzero(lone) > _MOST_LONE * np.count_nonzero(changes):
        raise ValueError("it has soft edges or noise, as a JPEG or a photograph has; a mask needs one value an object")


def _without_void(values: NDArray[Any], picture: NDArray[Any]) -> NDArray[Any]:
    """Known by its colour; or else as a thin rim between the background and labels that are all far lower."""
    if values.max() != _VOID:
        return values
    is_void = values == _VOID
    labels = np.where(is_void, 0, values)
    if picture[np.unravel_index(is_void.argmax(), values.shape)][:3].tolist() == list(_VOID_COLOUR):
        return labels

    def length(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> int:
        pairs = ((a[1:] & b[:-1], a[:, 1:] & b[:, :-1]) for a, b in ((first, second), (second, first)))
        return sum(int(np.count_nonzero(each)) for pair in pairs for each in pair)

    rimmed, bare = length(labels > 0, is_void), length(labels > 0, values == 0)
    is_rim = rimmed > bare and np.count_nonzero(is_void) < _WIDEST_VOID * rimmed
    return labels if is_rim and labels.max() < _MOST_CLASSES else values


def _usual_ground(values: NDArray[Any], black: Any, is_plain: bool, colours: NDArray[Any] | None) -> Any:
    """Black, unless another value holds most of the border. The values may only number the `colours`."""
    found, counts = np.unique(border := _border_of(values), return_counts=True)
    ground, share, has_black = found[counts.argmax()], counts.max() / len(border), bool((values == black).any())
    if ground == black or (share <= 0.5 and (has_black or not is_plain)):
        return black
    if share > _CLEAR_MAJORITY and (is_plain or not has_black or colours is not None) and (values != ground).any():
        return ground
    name = (
        f"{ground:g}"
        if colours is None
        else "'#{:02x}{:02x}{:02x}'".format(*map(int, colours[values == ground][0][:3]))
    )
    raise ValueError(
        f"{name} holds {share:.0%} of its border, and may be the background or an object; say which value is the "
        f"background, as in --background {name} or --background 0 (in Python, background=)"
    )


def _named_ground(values: NDArray[Any], picture: NDArray[Any], background: int | str, has_indices: bool) -> Any:
    """A number is a palette's index, or a grey. If it does not occur, everything is an object."""
    from PIL import ImageColor

    try:
        is_ground = (values[..., None] if has_indices else picture) == float(background)
    except ValueError:
        try:
            is_ground = picture[..., :3] == ImageColor.getrgb(str(background))[:3]
        except ValueError:
            raise ValueError(f"background must be a number, or a colour such as white; not {background!r}") from None
    found = values[is_ground.all(2) & (values >= 0)]
    return found[0] if found.size else -1 if (values == 0).any() else 0


def _painted_on_clear(packed: NDArray[Any], alpha: NDArray[Any]) -> NDArray[Any]:
    """Each paint is a label. Where a soft brush has mixed two, the nearer counts; a cut-out picture is one object."""
    inner = packed[1:-1, 1:-1]
    is_solid = (
        (inner == packed[:-2, 1:-1])
        & (inner == packed[2:, 1:-1])
        & (inner == packed[1:-1, :-2])
        & (inner == packed[1:-1, 2:])
    )
    is_solid &= alpha[1:-1, 1:-1] > 0
    paints, which = np.unique(inner[is_solid], return_inverse=True)
    if not 1 < len(paints) <= _MOST_PAINTS or 2 * len(which) < np.count_nonzero(alpha):
        return alpha > alpha.max() / 2
    np.maximum.at(opacities := np.zeros(len(paints)), which, alpha[1:-1, 1:-1][is_solid])
    colours, places = np.unique(packed, return_inverse=True)
    ours, theirs = ((each[:, None] >> (32, 16, 0)) % 65536 for each in (paints, colours))
    nearest = np.array([np.abs(ours - colour).sum(1).argmin() for colour in theirs])[places].reshape(packed.shape)
    return (nearest + 1) * (alpha > opacities[nearest] / 2)
