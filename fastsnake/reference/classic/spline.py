import numpy as np

from fastsnake.reference import Floats


def add_potential(image: Floats, line: float, edge: float) -> Floats:
    """For (rows, columns, channels)."""
    padded = np.pad(image[..., :3], ((1, 1), (1, 1), (0, 0)), "edge")
    down, across = padded[2:] - padded[:-2], padded[:, 2:] - padded[:, :-2]
    down, across = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:], across[:-2] + 2 * across[1:-1] + across[2:]
    return line * image.sum(2) + edge * np.sqrt((down**2 + across**2) / 32).sum(2)


def basis(positions: Floats, size: int, derivative: bool = False) -> Floats:
    """(positions, size): the weight of each coefficient. The outer pieces continue their neighbours."""
    middle = np.floor(positions + 0.5).clip(1, size - 2).astype(int)
    t, weights = positions - middle, np.zeros((len(positions), size))
    parts = (t - 0.5, -2 * t, t + 0.5) if derivative else ((t - 0.5) ** 2 / 2, 0.75 - t**2, (t + 0.5) ** 2 / 2)
    for offset, part in enumerate(parts, -1):
        weights[np.arange(len(positions)), middle + offset] = part
    return weights


def fit_columns(plane: Floats) -> Floats:
    return np.linalg.solve(basis(np.arange(len(plane), dtype=np.float64), len(plane)), plane).astype(np.float64)


def fit_rows(plane: Floats) -> Floats:
    return fit_columns(plane.T).T
