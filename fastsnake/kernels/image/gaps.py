"""Fill the gaps of a plane by pull-push interpolation (Gortler and others, 1996).

A level is (2, rows, columns): each cell's value times the share of it that is known, and that share.
"""

from fastsnake.kernels.compiler import Singles, kernel, unsigned

# A cell of which less is known leans on the coarser level, or the noise of a few pixels would spread far into a gap.
TRUSTED = 0.5


@kernel
def pull(fine: Singles, top: int, bottom: int, coarse: Singles) -> None:
    """Each cell in these rows of `coarse` gets the mean of its 2 x 2."""
    _, height, width = fine.shape
    for layer in range(2):
        for row in range(top, bottom):
            upper, lower, line = fine[layer, 2 * row], fine[layer, min(2 * row + 1, height - 1)], coarse[layer, row]
            for column in range(line.size):
                left, right = unsigned(2 * column), unsigned(min(2 * column + 1, width - 1))
                line[column] = (upper[left] + upper[right] + lower[left] + lower[right]) / 4


@kernel
def push(coarse: Singles, top: int, bottom: int, fine: Singles) -> None:
    """Turn these rows of `fine`'s first layer into values, blended bilinearly with those of the plane `coarse`."""
    height, width = coarse.shape
    for row in range(top, bottom):
        near, far = coarse[row // 2], coarse[min(max(row // 2 + 2 * (row & 1) - 1, 0), height - 1)]
        line, shares = fine[0, row], fine[1, row]
        for column in range(line.size):
            if shares[column] < TRUSTED:
                own = unsigned(column // 2)
                beside = unsigned(min(max(column // 2 + 2 * (column & 1) - 1, 0), width - 1))
                around = (9 * near[own] + 3 * (near[beside] + far[own]) + far[beside]) / 16
                line[column] = (line[column] + (TRUSTED - shares[column]) * around) / TRUSTED
            else:
                line[column] /= shares[column]
