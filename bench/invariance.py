"""Changes to an image that should leave `segment`'s mask alone. Each returns the mask, changed back."""

import numpy as np
from scipy import ndimage

import fastsnake as fs


def _mask(image, point=None, box=None, **options):
    return fs.segment(image, point=point, box=box, **options).mask()


def flipped(image, point=None, box=None):
    width = image.shape[1]
    point, box = point and (point[0], width - 1 - point[1]), box and (box[0], width - box[3], box[2], width - box[1])
    return _mask(image[:, ::-1], point, box)[:, ::-1]


def transposed(image, point=None, box=None):
    return _mask(image.swapaxes(0, 1).copy(), point and point[::-1], box and (box[1], box[0], box[3], box[2])).T


def rescaled(image, point=None, box=None):
    return _mask(image * np.float32(0.0037) + np.float32(0.2), point, box)


def _doubled(order, image, point, box):
    zoom = (2, 2, 1)[: image.ndim]
    large = ndimage.zoom(image.astype(np.float32), zoom, order=order, mode="nearest", grid_mode=True)
    contour = fs.segment(large, point=point and 2 * np.array(point) + 0.5, box=box and 2 * np.array(box))
    return fs.Contour((contour.points - 0.5) / 2, image.shape[:2], contour.status, 0).mask()


def repeated(image, point=None, box=None):
    return _doubled(0, image, point, box)


def interpolated(image, point=None, box=None):
    return _doubled(1, image, point, box)


CHANGES = {
    "flip": flipped,
    "transpose": transposed,
    "dtype, scale and offset": rescaled,
    "2x, pixels repeated": repeated,
    "2x, bilinear": interpolated,
}
