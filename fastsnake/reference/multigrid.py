"""(holds − ∇²) x = rhs with no flow across the border, and the gradient vector flow that leads to it."""

import numpy as np

from fastsnake.reference import Floats

_RELAXATIONS = 0.5617, 1.3895


def laplacian(x: Floats) -> Floats:
    """Over the last two axes."""
    padded = np.pad(x, [(0, 0)] * (x.ndim - 2) + [(1, 1)] * 2, "edge")
    return padded[..., :-2, 1:-1] + padded[..., 2:, 1:-1] + padded[..., 1:-1, :-2] + padded[..., 1:-1, 2:] - 4 * x


def _pooled(x: Floats) -> Floats:
    even = np.pad(x, [(0, side % 2) for side in x.shape])
    return even.reshape(len(even) // 2, 2, -1, 2).sum((1, 3))


def cycle(holds: Floats, rhs: Floats) -> Floats:
    """`go_down` and `go_up` through all levels."""
    if holds.size == 1:
        return rhs / holds
    links = sum((index > 0) * 1 + (index < index.max()) for index in np.indices(holds.shape))

    def residual(x: Floats) -> Floats:
        return rhs - holds * x + laplacian(x)

    def relaxed(x: Floats) -> Floats:
        for weight in _RELAXATIONS:
            x = x + weight * residual(x) / (holds + links)
        return x

    x = relaxed(np.zeros(rhs.shape))
    correction = cycle(_pooled(holds), _pooled(residual(x))).repeat(2, 0).repeat(2, 1)
    return relaxed(x + correction[: len(x), : x.shape[1]])


def _slopes(strength: Floats) -> Floats:
    return np.array(np.gradient(np.pad(strength, 1, "edge")))[:, 1:-1, 1:-1]


def flow_residual(strength: Floats, smoothness: float, flow: Floats) -> float:
    """The 2-norm of μ ∇²v − |∇f|² (v − ∇f), over that of a zero field."""
    slopes = _slopes(strength)
    holds = np.square(slopes).sum(0)
    return float(
        np.linalg.norm(smoothness * laplacian(flow) - holds * (flow - slopes)) / np.linalg.norm(holds * slopes)
    )


def explicit_flow(strength: Floats, smoothness: float, steps: int, flow: Floats | None = None) -> Floats:
    """Xu and Prince's iteration, in place and in the map's own precision, with the longest step that is stable."""
    slopes = _slopes(strength)
    holds = np.square(slopes).sum(0)
    time = 1.98 / (8 * smoothness + holds.max())
    kept, source, spread = 1 - time * (holds + 4 * smoothness), time * holds * slopes, time * smoothness
    padded, around = np.pad(slopes if flow is None else flow, ((0, 0), (1, 1), (1, 1))), np.empty_like(slopes)
    inner = padded[:, 1:-1, 1:-1]
    for _ in range(steps):
        padded[:, 0], padded[:, -1] = padded[:, 1], padded[:, -2]
        padded[..., 0], padded[..., -1] = padded[..., 1], padded[..., -2]
        np.add(padded[:, :-2, 1:-1], padded[:, 2:, 1:-1], around)
        around += padded[:, 1:-1, :-2]
        around += padded[:, 1:-1, 2:]
        around *= spread
        around += source
        inner *= kept
        inner += around
    return inner
