"""Sequences with a mask for each frame: generated ones, real objects set in motion, and real ones."""

from pathlib import Path

import numpy as np
from scipy import ndimage

import fastsnake as fs
from bench import cases, scenes
from fastsnake.study import shapes

REAL = cases.SETS.with_name("sequences")
HAZARDS = ("fast", "deforming", "fading", "neighbour")
_LOOKS = ("plain", "plain", "textured", "haloed", "ringed")


def _waves(rng, frames, count, periods):
    """(frames, count) slow swings that start at 0, and stay within ±2."""
    phases = rng.uniform(0, 7, count)
    return np.sin(phases + np.outer(np.arange(frames), 2 * np.pi / rng.uniform(*periods, count))) - np.sin(phases)


def _path(rng, frames, shape, radius, speed):
    """A course that wanders, and bounces off the frame."""
    headings = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.25, frames))
    steps = speed * np.minimum(np.arange(frames) / 3, 1) * rng.uniform(0.8, 1.2, frames)
    room = np.subtract(shape, 2.6 * radius)
    free = rng.uniform(0, room) + np.cumsum(steps[:, None] * np.column_stack([np.cos(headings), np.sin(headings)]), 0)
    return 1.3 * radius + room - np.abs(free % (2 * room) - room)


def generated(hazard, rng, frames=40):
    """Frames and masks. An object moves a tenth of its radius a frame; if "fast", 0.7 to 1.2 radii."""
    radius, channels, look = rng.uniform(12, 36), rng.choice((1, 3)), rng.choice(_LOOKS)
    shape = tuple(int(side) for side in radius * rng.uniform(6, 8, 2))
    unit = shapes.random_outline(rng.choice(("blob", "blob", "star")), rng) @ (1, 1j)
    unit = (unit - unit.mean()) / np.abs(unit - unit.mean()).max() * 1.2 * radius
    centres = _path(rng, frames, shape, radius, radius * (rng.uniform(0.7, 1.2) if hazard == "fast" else 0.1)) @ (1, 1j)
    swings, lobes = _waves(rng, frames, 9, (14, 40)), np.outer(np.arange(5), np.angle(unit))
    bends = swings[:, :8] @ np.vstack([np.cos(lobes[[0, 2, 3, 4]]), np.sin(lobes[[1, 2, 3, 4]])])
    turns = np.exp(0.2j * swings[:, 8])
    outlines = unit * np.exp((0.07 if hazard == "deforming" else 0.01) * bends) * turns[:, None] + centres[:, None]
    # A twin, up to twice as bright, brushes past halfway through.
    way, twin = np.exp(1j * rng.uniform(0, 7)), unit * np.exp(1j * rng.uniform(0, 7))
    gap, brightness = ((unit / way).real.max() - (twin / way).real.min()) * rng.uniform(0.8, 1), rng.choice((1, 1, 2))

    colour = rng.normal(size=channels)
    colour /= np.sqrt(np.mean(colour**2))
    ground = scenes.field(rng, (*shape, channels), rng.uniform(2, 15)) * rng.uniform(0.1, 0.4) ** 2
    skin, noise = scenes.field(rng, (128, 128, 1), 1 + radius / 12)[..., 0] * 0.25, rng.uniform(0.02, 0.2)
    places = np.tensordot((1, 1j), np.indices(shape), 1)

    def cover_of(outline):
        return shapes.coverage(np.column_stack([outline.real, outline.imag]), shape, 2)

    for index, (outline, centre, turn) in enumerate(zip(outlines, centres, turns, strict=True)):
        shade = cover = cover_of(outline)
        if look == "textured":
            own = (places - centre) / turn + (64 + 64j)
            shade = cover * (1 + ndimage.map_coordinates(skin, [own.real, own.imag], order=1, mode="mirror"))
        if hazard == "neighbour":
            passing = twin + centre + way * (gap + 0.2j * radius * (index - frames / 2))
            shade = shade + brightness * cover_of(passing) * (1 - cover)
        if look == "haloed":
            shade = 2 * shade - ndimage.gaussian_filter(shade, 0.25 * radius)
        if look == "ringed":
            shade = 3 * ndimage.gaussian_gradient_magnitude(shade, 1.2)
        contrast = 0.2 ** (index / (frames - 1)) if hazard == "fading" else 1
        image = ndimage.gaussian_filter(shade, 0.8)[..., None] * (colour * contrast) + ground
        yield (image + rng.normal(0, noise, image.shape)).squeeze().astype(np.float32), cover > 0.5


def animated(image, mask, rng, is_pasted, frames=30):
    """A real picture drifts, turns and bends. If `is_pasted`, only its object does, and the rest pans by."""
    image, inside = np.atleast_3d(image).astype(np.float32), np.argwhere(mask)
    centre, radius = inside.mean(0), np.sqrt(len(inside) / np.pi)
    offsets = (np.indices(mask.shape) - centre[:, None, None]) / radius
    ripples = np.sin(np.tensordot(rng.normal(0, 1.2, (4, 2)), offsets, 1) + rng.uniform(0, 7, (4, 1, 1)))
    ground, pan = image[*_mirrored(mask)], rng.normal(0, 0.04 * radius, 2)
    for index, swing in enumerate(_waves(rng, frames, 14, (16, 50))):
        moves = 0.15 * swing[:2, None, None] + 0.05 * np.tensordot(swing[2:6].reshape(2, 2), offsets, 1)
        moves += 0.05 * np.tensordot(swing[6:].reshape(2, 4), ripples, 1)
        sources = centre[:, None, None] + radius * (offsets + moves)
        *planes, cover = (
            ndimage.map_coordinates(plane, sources, order=1, mode="nearest")
            for plane in (*np.moveaxis(image, 2, 0), mask.astype(np.float32))
        )
        frame = np.dstack(planes)
        if is_pasted:
            behind = np.roll(ground, np.rint(index * pan).astype(int), (0, 1))
            frame = behind + cover[..., None] * (frame - behind)
        yield (frame + rng.normal(0, 0.04 * image.std(), frame.shape)).squeeze().astype(np.float32), cover > 0.5


def _mirrored(mask):
    """For each pixel, itself; or if it lies on the object, its reflection in the boundary."""
    nearest = ndimage.distance_transform_edt(ndimage.binary_dilation(mask, iterations=3), return_indices=True)[1]
    far = np.clip(2 * nearest - np.indices(mask.shape), 0, np.reshape(mask.shape, (2, 1, 1)) - 1)
    return np.where(mask[*far], nearest, far)


def interrupted(kind, rng):
    """Frames and masks in which the object is "hidden" for a while, or passes "behind" a bar, or goes "outside"."""
    radius, shape = rng.uniform(12, 28), (200, 300)
    unit = shapes.random_outline("blob", rng) @ (1, 1j)
    unit = (unit - unit.mean()) / np.abs(unit - unit.mean()).max() * 1.2 * radius
    ground, noise = scenes.field(rng, (*shape, 1), rng.uniform(2, 15))[..., 0] * 0.06, rng.uniform(0.02, 0.2)
    bar, shade = np.abs(np.arange(shape[1]) - 150) < (kind == "behind") * 2 * radius, rng.uniform(-0.5, 0.5)
    for time in np.linspace(0, 1, 50):
        column = 200 + 170 * np.sin(np.pi * time) if kind == "outside" else 40 + 220 * time
        outline = unit * (0.9 + 0.3 * time) * np.exp(1.5j * time) + 70 + 60 * time + 1j * column
        cover = shapes.coverage(np.column_stack([outline.real, outline.imag]), shape, 2) * ~bar
        cover *= not (kind == "hidden" and 0.3 < time < 0.6)
        image = ndimage.gaussian_filter(np.where(bar, shade, ground + cover), 0.8) + rng.normal(0, noise, shape)
        yield image.astype(np.float32), cover > 0.5


def real(name):
    for path in sorted(Path(REAL, name).glob("*_mask.png")):
        yield fs.read_image(path.with_name(path.name.replace("_mask", ""))), fs.read_image(path) > 127
