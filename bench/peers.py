"""The strongest classical rivals of `segment` and `refine`."""

import cv2
import numpy as np
from skimage.filters import gaussian
from skimage.segmentation import active_contour
from skimage.util import img_as_float

from fastsnake.reference.curves import resample
from fastsnake.reference.raster import fill


def grabcut(image, point=None, box=None):
    """Three rounds of OpenCV's GrabCut on about 128 x 128 pixels, as a mask."""
    cv2.setNumThreads(1)
    cv2.setRNGSeed(0)
    shape = np.array(image.shape[:2])
    low, high = (np.array(box[:2]), np.array(box[2:])) if box else (shape * 0, shape)
    margin = (high - low) // 6
    first, end = np.maximum(low - margin, 0), np.minimum(high + margin, shape)
    crop = image[first[0] : end[0], first[1] : end[1]]
    size = np.maximum(np.rint((end - first) * 128 / np.sqrt(np.prod(end - first))), 8).astype(int)
    small = cv2.normalize(cv2.resize(crop, size[::-1], interpolation=cv2.INTER_AREA), None, 0, 255, cv2.NORM_MINMAX)

    places = np.moveaxis(np.indices(size) + 0.5, 0, 2) * (end - first) / size + first
    offsets = (places - (point or (low + high) / 2)) / ((high - low) / 2)
    distance = np.linalg.norm(offsets, axis=2) / (0.3 if point else 1.3 if box else 0.7)
    labels = np.select([distance < 0.3, distance < 1], [cv2.GC_FGD, cv2.GC_PR_FGD], cv2.GC_PR_BGD).astype(np.uint8)
    labels[((places < low) | (places > high)).any(2)] = cv2.GC_BGD
    labels[[0, -1]] = labels[:, [0, -1]] = cv2.GC_BGD
    colour = np.broadcast_to(np.atleast_3d(small), (*size, 3)).astype(np.uint8, order="C")
    cv2.grabCut(colour, labels, None, None, None, 3, cv2.GC_INIT_WITH_MASK)

    mask = np.zeros(shape, bool)
    mask[first[0] : end[0], first[1] : end[1]] = cv2.resize((labels & 1) * 255, crop.shape[1::-1]) > 127
    return mask


def tuned_snake(image, start, alpha=0.015, beta=10.0, gamma=0.001, steps=2500, scale=1.0):
    """scikit-image's closed snake, made as fast as NumPy and OpenCV allow.

    It works on a float32 crop, solves by a product with a circulant inverse, looks forces up with `cv2.remap`, and
    stops when its shape repeats.
    """
    cv2.setNumThreads(1)
    corner = np.maximum(start.min(0) - 8, 0).astype(int)
    end = start.max(0).astype(int) + 9
    crop = image[corner[0] : end[0], corner[1] : end[1]].astype(np.float32)
    edges = cv2.magnitude(cv2.Sobel(crop, -1, 0, 1), cv2.Sobel(crop, -1, 1, 0))
    scale /= 4 * np.sqrt(2) * 2 * gamma
    force = cv2.merge([cv2.Sobel(edges, -1, *axis, ksize=1, scale=scale) for axis in ((1, 0), (0, 1))])

    count = len(start)
    second = 2 - 2 * np.cos(2 * np.pi * np.fft.rfftfreq(count))
    row = np.fft.irfft(gamma / (gamma + alpha * second + beta * second**2), count).astype(np.float32)
    inverse = np.lib.stride_tricks.sliding_window_view(np.tile(row, 2), count)[count:0:-1].copy()
    points = before = (start - corner)[None, :, ::-1].astype(np.float32)
    for step in range(1, steps):
        target = cv2.remap(force, points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        target += points
        points = points + np.tanh(inverse @ target[0] - points)
        if step % 2 == 0:  # it ends in a cycle of two steps
            if cv2.norm(points, before, cv2.NORM_INF) < 0.1:
                break
            before = points
    return points[0, :, ::-1] + corner


def opencv_edges(image, blur):
    """With the same central differences. Bytes are blurred as they are, which is its fastest way."""
    smooth = cv2.GaussianBlur(image if image.dtype == np.uint8 else np.float32(image), (0, 0), blur)
    down, across = (cv2.Sobel(smooth, cv2.CV_32F, *axis, ksize=1) for axis in ((0, 1), (1, 0)))
    strength = cv2.magnitude(down, across, down)
    return strength if strength.ndim == 2 else cv2.transform(strength, np.ones((1, strength.shape[2])))


def scikit_loop(frames, start):
    """`active_contour` at its defaults, with 100 points, on each blurred frame, from where it ended on the last."""
    points = resample(start.T, 100).T
    for frame in frames:
        grey = gaussian(np.atleast_3d(img_as_float(frame)).mean(2), 1)
        yield (points := active_contour(grey, points))


def scikit_snake(image, start, sigma, alpha, beta, gamma, steps):
    """`active_contour` with 100 points on a blurred crop of the grey image, as a mask."""
    margin = 0.2 * np.ptp(start, axis=0) + 10
    corner, end = np.maximum(start.min(0) - margin, 0).astype(int), (start.max(0) + margin).astype(int)
    grey = np.atleast_3d(image)[corner[0] : end[0], corner[1] : end[1]].mean(2) / 255
    points = resample((start - corner).T, 100).T
    points = active_contour(gaussian(grey, sigma), points, alpha, beta, gamma=gamma, max_num_iter=steps)
    return fill((points + corner).T, image.shape[:2])
