"""Everything that a view of a picture says about where outlines lie."""

import math

import numpy as np

from fastsnake._planes import Flow, blur
from fastsnake._search.cues import Cues
from fastsnake._search.plan import Point
from fastsnake._search.regions import Palette, link_costs, outline_around
from fastsnake._search.view import View
from fastsnake.kernels.compiler import Floats, Singles
from fastsnake.kernels.traits import COLOUR_LANES, TRAITS, Evidence, measure_traits

_SPECK = 14  # cells across
_FLOW_STEPS = 25  # per cut; each goes on from the one before


class Scene:
    """`spot`, in pixels, is a place on the object. Without one the object is looked for around the middle."""

    def __init__(self, view: View, spot: Point | None, is_boxed: bool) -> None:
        self.view, self.cues = view, Cues(view.shape)
        self.smooth = smooth = _softened(view.clean)
        strength, half = self.cues.set_edges(smooth)
        self.cues.set_ridges(view.clean[0], half)
        if view.clean is view.planes:
            self.palette = Palette(view.planes, smooth, strength)
        else:  # denoising wipes out the texture that tells regions apart
            self.palette = Palette(view.planes, grainy := _softened(view.planes), Cues(view.shape).set_edges(grainy)[0])
        colours = np.zeros((strength.size, COLOUR_LANES), np.float32)
        for lane, plane in enumerate(smooth):
            colours[:, lane] = plane.ravel()
        flat = strength.ravel()
        totals = float(flat.sum()) / flat.size, float(np.einsum("n,n", flat, flat))
        self._evidence = Evidence(colours.ravel(), flat, self.palette.bins.ravel(), self.palette.counts, *totals)
        self._flow: Flow | None = None
        self._reach = tuple(
            slice(max(math.ceil(view.bounds[axis]) - 2, 0), math.floor(view.bounds[2 + axis]) + 3) for axis in range(2)
        )

        self.centre = view.middle if spot is None else view.cell_at(spot)
        self.seed = None if spot is None else view.nearest_cells(np.array(self.centre))
        inside, outside, self.favour, self.duty = _expectations(view, None if spot is None else self.centre, is_boxed)
        self.log_odds = self.palette.log_odds(inside, outside)
        self.cues.set_region(self.log_odds)

    def cut(self, log_odds: Singles, price: float, afresh: bool) -> Floats | None:
        """The region that gains most log odds, less `price` per cell of outline that is not on an edge."""
        if self._flow is None:
            planes = self.smooth[:, *self._reach]
            self._flow = Flow(planes.shape[1:], *link_costs(planes))
        if afresh:
            self._flow.stop()
        # Every level line of a total-variation denoising is such a region.
        gains = np.full(self.view.shape, -1, np.float32)
        gains[self._reach] = self._flow.run((log_odds[self._reach] + self.duty[self._reach]) / price, _FLOW_STEPS)
        return outline_around(gains, self.seed)

    def odd_one_out(self, seed: tuple[int, int] | None) -> Floats | None:
        """Halfway up the place whose colour is furthest from that of the view's rim, or up the seed if that is far."""
        planes = self.view.planes
        sides = planes[:, 0], planes[..., 0], planes[:, -1], planes[..., -1]
        # Where a box reaches the frame, the object may too.
        walls = [
            side for side, bound, edge in zip(sides, self.view.bounds, self.view.frame, strict=True) if bound != edge
        ]
        rim = np.sort(np.concatenate(walls or sides, 1))
        offsets = self.smooth - rim[:, rim.shape[1] // 2, None, None]
        distance = blur(np.sqrt(np.einsum("aij,aij->ij", offsets, offsets)), 1.0) * (self.duty >= 0)
        inside = np.sort(distance[self._reach][2::4, 2::4], None)
        foot, top = float(inside[len(inside) // 8]) if len(inside) else 0.0, float(distance.max())
        if seed is not None and distance[seed] > foot + 0.3 * (top - foot):
            top = float(distance[seed])
        outline = outline_around(distance - (foot + top) / 2, seed)
        if outline is None and seed is not None and distance[seed] < (foot + top) / 2:
            return outline_around((foot + top) / 2 - distance, seed, innermost=True)
        # Noise has a highest speck too, but one that barely tops the rest.
        is_chance = seed is None and len(inside) > 0 and top < 2.5 * inside[len(inside) * 19 // 20]
        return None if is_chance and is_speck(outline) else outline

    def traits(self, outlines: Floats) -> Floats:
        out = np.empty((len(outlines), len(TRAITS)))
        mask, tallies = np.zeros(self.duty.size, np.uint8), np.zeros((3, len(self.palette.counts)), np.float32)
        measure_traits(self.cues.fields, self._evidence, self.view.frame, self.centre, outlines, mask, tallies, out)
        return out


def is_speck(outline: Floats | None) -> bool:
    return outline is not None and bool(np.ptp(outline, axis=1).prod() < _SPECK**2)


def _softened(planes: Singles) -> Singles:
    return np.array([blur(plane, 0.8) for plane in planes])


def _expectations(view: View, spot: Point | None, is_boxed: bool) -> tuple[Singles, Singles, Singles, Singles]:
    """Weights for the cells likely to be inside, and outside; log odds by place alone; and those the prompt demands."""
    rows, columns = np.arange(view.shape[0], dtype=np.float32)[:, None], np.arange(view.shape[1], dtype=np.float32)
    down, across = np.abs(rows - view.middle[0]) / view.radii[0], np.abs(columns - view.middle[1]) / view.radii[1]
    square = np.maximum(down, across)
    duty = (square >= 1) * np.float32(-6)
    if spot is not None:
        distance = np.sqrt(np.square(rows - spot[0]) + np.square(columns - spot[1])) * (100 / math.sqrt(duty.size))
        duty += np.maximum(6 - 0.375 * distance * distance, 0)
        if not is_boxed:
            near = np.square(np.maximum(1 - distance * distance / 320, 0))
            return near, np.minimum(np.maximum(distance - 26, 0), 20), np.clip(0.5 - distance / 62, -0.5, 0.25), duty
    round_ = np.sqrt(down * down + across * across)
    if is_boxed:
        rim = np.clip((square - 0.85) / 0.15, 0, 1) + np.clip(round_ - 0.95, 0, 0.3)
        return np.clip(0.8 - round_, 0, 0.5), rim, np.clip(1 - round_, -1, 0.5), duty
    rim = np.clip(np.maximum(round_ - 0.15, square) - 0.8, 0, 0.2)
    return np.exp(-8 * round_ * round_), rim, np.clip(0.525 - 0.75 * round_, -0.75, 0.375), duty
