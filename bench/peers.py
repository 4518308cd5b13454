"""The strongest classical rival of `segment`."""

import cv2
import numpy as np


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
