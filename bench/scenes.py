"""Generated pictures of one object, with its mask: any size, place, shape and look."""

import numpy as np
from scipy import ndimage

from fastsnake.study import shapes

LOOKS = ("plain", "plain", "haloed", "ringed", "textured")


def ellipse(centre, radii, turn, count=720):
    angle = np.linspace(0, 2 * np.pi, count, endpoint=False)
    points = (radii[0] * np.cos(angle) + 1j * radii[1] * np.sin(angle)) * np.exp(1j * turn)
    return np.column_stack([points.real, points.imag]) + centre


def _outline(rng, centre, radius):
    kind = rng.choice(("ellipse", *shapes.KINDS)) if radius > 14 else "ellipse"
    if kind == "ellipse":
        return ellipse(centre, (radius, max(radius * rng.uniform(0.4, 1), 4)), rng.uniform(0, 7))
    outline = shapes.random_outline(kind, rng)
    outline -= (outline.max(0) + outline.min(0)) / 2
    return outline * radius / np.hypot(*outline.T).max() + centre


def field(rng, shape, grain):
    field = ndimage.gaussian_filter(rng.normal(size=shape), (grain, grain, 0))
    return field / field.std()


def random_scene(rng, company=False):
    """An image and its object's mask. With `company` there are others like it, so it takes a prompt."""
    shape = (*rng.integers(96, 320 if company or rng.random() < 0.8 else 700, 2), rng.choice((1, 3)))
    side = min(shape[:2])
    radius = np.exp(rng.uniform(np.log(5), np.log(0.55 * side))) if rng.random() < 0.6 else rng.uniform(0.2, 0.5) * side
    reach = min(radius * (0.4 if rng.random() < 0.2 else 1.05), side / 2)  # the border cuts one in five
    centres = [rng.uniform(reach, np.subtract(shape[:2], reach))]
    for centre in rng.uniform(0, shape[:2], (rng.integers(3, 40) if company else 0, 2)):
        if np.hypot(*(np.array(centres) - centre).T).min() > 2.1 * radius + 2:
            centres.append(centre)
    outlines = [_outline(rng, centre, radius) for centre in centres]
    if not company and radius > 14 and rng.random() < 0.15:  # stretched to fill the frame
        unit = (outlines[0] - outlines[0].min(0)) / np.ptp(outlines[0], axis=0)
        outlines = [(0.5 + (unit - 0.5) * rng.uniform(0.85, 0.97)) * shape[:2] - 0.5]
    covers = [shapes.coverage(outline, shape[:2], 2) for outline in outlines]

    cover, look = sum(covers)[..., None], rng.choice(LOOKS)
    if look == "ringed":
        rim = ndimage.gaussian_gradient_magnitude(cover, rng.uniform(0.7, 1 + radius / 30), axes=(0, 1))
        cover = rim / rim.max() + rng.uniform(-0.2, 0.2) * cover
    if look == "haloed":  # as phase contrast and sharpening leave it
        widths = rng.uniform(0.02, 0.1) * radius, rng.uniform(0.15, 0.4) * radius
        near, far = (ndimage.gaussian_filter(cover, width, axes=(0, 1)) for width in widths)
        cover = near + rng.uniform(0.3, 1.5) * (near - far)
    colour = rng.normal(size=shape[2])
    image = cover * colour / np.sqrt(np.mean(colour**2))
    if look == "textured":
        image += cover * field(rng, shape, rng.uniform(1, 1 + radius / 10)) * rng.uniform(0.1, 0.3)
    image += field(rng, shape, rng.uniform(1, 20)) * rng.uniform(0, 0.4) ** 2
    image = ndimage.gaussian_filter(image, rng.uniform(0, 1.2), axes=(0, 1))
    image += rng.normal(0, rng.uniform(0, 0.7) ** 2, shape)
    return image.squeeze().astype(np.float32), covers[0] > 0.5
