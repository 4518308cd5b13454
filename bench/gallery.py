"""Draw the docs' pictures. The weights are not fitted on these pictures."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from skimage import data
from skimage.exposure import rescale_intensity

import fastsnake as fs
from bench import scenes
from fastsnake.study import shapes

TILE, COLUMNS = 280, 4


def examples():
    rng = np.random.default_rng(7)
    star = shapes.random_outline("star", rng)
    bitten = shapes.filled(scenes.ellipse((75, 75), (55, 38), 0.6)) & ~shapes.filled(
        scenes.ellipse((50, 45), (22, 22), 0)
    )
    yield "no prompt", fs.read_image(Path(__file__).parents[1] / "examples/cell.png"), {}
    yield "no prompt", data.horse(), {}
    yield "point", data.coins(), {"point": (125, 205)}
    yield "point", data.coffee(), {"point": (130, 290)}
    yield "box", data.astronaut(), {"box": (5, 135, 200, 315)}
    yield "box", data.camera(), {"box": (50, 0, 512, 345)}
    yield (
        'feature="lines"',
        shapes.draw(shapes.random_outline("u", rng), rng=rng, gaps=3, lines=4, noise=0.2),
        {"feature": "lines"},
    )
    yield 'prior="ellipse"', bitten + rng.normal(0, 0.3, bitten.shape), {"prior": "ellipse"}
    yield "prior=a star", shapes.filled(star) + rng.normal(0, 1.5, (150, 150)), {"prior": 2 * star @ [[0, 1], [-1, 0]]}
    yield "no prompt", data.coins(), {}
    yield "no prompt", data.astronaut(), {}
    yield "point", data.chelsea(), {"point": (200, 150)}


def tile(label, image, arguments):
    contour = fs.segment(image, **arguments)
    zoom = 2 * TILE / max(image.shape[:2])
    picture = Image.fromarray(np.uint8(255 * rescale_intensity(image * 1.0, out_range=(0, 1)))).convert("RGB")
    picture = picture.resize((round(picture.width * zoom), round(picture.height * zoom)))
    pen, corners = ImageDraw.Draw(picture), (contour.points[:, ::-1] + 0.5) * zoom
    pen.line([*corners.ravel(), *corners[0]], "cyan", width=3, joint="curve")
    if "box" in arguments:
        pen.rectangle((np.array(arguments["box"])[[1, 0, 3, 2]] * zoom).tolist(), outline="yellow", width=2)
    if "point" in arguments:
        pen.circle((np.array(arguments["point"])[::-1] * zoom).tolist(), 6, "yellow")
    picture = ImageOps.pad(picture, (TILE, TILE))
    ImageDraw.Draw(picture).text(
        (6, TILE - 20), f"{label}, {contour.confidence:.2f}", font_size=15, stroke_width=2, stroke_fill="black"
    )
    return picture


def figures():
    tiles = [tile(*example) for example in examples()]
    sheet = Image.new("RGB", (TILE * COLUMNS, TILE * (len(tiles) // COLUMNS)))
    for index, picture in enumerate(tiles):
        sheet.paste(picture, (index % COLUMNS * TILE, index // COLUMNS * TILE))
    sheet.save(Path(__file__).parents[1] / "docs/gallery.jpg", quality=85, subsampling=0)
    cell = fs.read_image(Path(__file__).parents[1] / "examples/cell.png")
    fs.save(Path(__file__).parents[1] / "docs/cell_overlay.png", fs.segment(cell), cell, overwrite=True)
    return {}
