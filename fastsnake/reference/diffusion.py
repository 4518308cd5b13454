"""Total-variation denoising and anisotropic diffusion."""

import numpy as np

from fastsnake.reference import Floats


def flow_steps(source: Floats, down: Floats, across: Floats, diffuse: bool, steps: int) -> Floats:
    """From no flow. `down` and `across` are the limits between rows and between columns."""
    limits = np.array([np.pad(down, ((0, 1), (0, 0))), np.pad(across, ((0, 0), (0, 1)))])
    flow = ahead = np.zeros_like(limits)
    out = source
    for step in range(steps):
        rise = np.array([np.roll(out, -1, axis) - out for axis in range(2)])
        if diffuse:
            ahead = ahead + rise / 8 * limits**2 / (limits**2 + rise**2 + 1e-30)
        else:
            flow, previous = np.clip(ahead + rise / 8, -limits, limits), flow
            ahead = flow + (flow - previous) * step / (step + 4)
        out = source + sum(ahead[axis] - np.roll(ahead[axis], 1, axis) for axis in range(2))
    return out
