"""What a tracker is made of. Positions are in pixels, and curves are (2, n)."""

from typing import NamedTuple

import numpy as np

from fastsnake.kernels.compiler import Floats, Integers, Singles

MOST_CELLS = 256  # per side of a sight
MARKS_PER_POINT = 3

# The sight's first pixel, the pixels per side of a cell, and its size in cells. The object's radius sets all lengths.
STATE = np.dtype(
    [
        *((name, int) for name in ("top", "left", "cell", "height", "width")),
        ("to_cells", float),
        ("radius", float),
        ("rim_weight", float),
    ],
    align=True,
)


class Look(NamedTuple):
    """An outline, and the image around it. Profiles are (channels, n, WIDE), flat, along the normals."""

    points: Floats
    marks: Floats  # (2 + channels, MARKS_PER_POINT * n): places on and around the object, and their values
    profiles: Singles
    key: Singles  # profiles that change only slowly, so that errors do not add up
    first: Singles  # and those of the first frame
    is_cut: Floats  # 1 where a point lies on the frame only because the object goes on past it


class Memory(NamedTuple):
    last: Look
    rim: Singles  # the first frame's mean profile, for every point
    points: Floats  # the outline in the making
    # The rest is scratch.
    planes: Singles  # the sight: (channels, height, width)
    lines: Singles
    ribbon: Singles
    steps: Floats  # along the normals
    moves: Floats  # (2, n): in steps, and a row of zeros
    motion: Floats  # (3, 3)
    spare: Floats
    links: Integers
