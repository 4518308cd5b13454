"""OME-XML, of which every file in a set may hold the whole."""

import math
from xml.etree import ElementTree

import numpy as np

from fastsnake.core.units import PixelSize, stated_size


def own_part(xml: str, file_name: str, pages: int) -> tuple[str | None, list[PixelSize | None]]:
    """The description of this file's planes alone, or None if that is the whole; and each of its images' pixel size."""
    root = ElementTree.fromstring(xml)
    links = [*root.iter(root.tag.removesuffix("OME") + "UUID")]
    own = {link.text for link in links if link.text == root.get("UUID")} or {
        link.text for link in links if link.get("FileName", "").casefold() == file_name.casefold()
    }
    if not own or {link.text for link in links} == own:
        return None, _pixel_sizes(root)
    for image in root.findall("{*}Image"):
        for pixels in image.findall("{*}Pixels"):
            if not _keep_planes(pixels, own, pages):
                root.remove(image)
    return ElementTree.tostring(root, "unicode"), _pixel_sizes(root)


def _keep_planes(pixels: ElementTree.Element, own: set[str | None], pages: int) -> bool:
    """Renumber the image's axes to the places that this file has along them. Returns whether it has any."""
    channel = pixels.find("{*}Channel")
    samples = {"C": int(channel.get("SamplesPerPixel", 1)) if channel is not None else 1}
    axes, tag = pixels.attrib["DimensionOrder"][:1:-1], pixels.tag.replace("Pixels", "TiffData")
    sizes, places = [int(pixels.attrib[f"Size{axis}"]) // samples.get(axis, 1) for axis in axes], dict[int, int]()
    for block in pixels.findall("{*}TiffData"):
        pixels.remove(block)
        if block.findtext("{*}UUID") in (*own, None):
            page, first = (
                int(block.get("IFD", 0)),
                np.ravel_multi_index([int(block.get(f"First{axis}", 0)) for axis in axes], sizes),
            )
            count = int(block.get("PlaneCount", block.get("NumPlanes", 1 if "IFD" in block.attrib else pages)))
            places |= {
                page + step: int(first) + step for step in range(min(count, pages, math.prod(sizes) - int(first)))
            }
    if not places:
        return False
    ranks = [np.unique(along, return_inverse=True)[1].tolist() for along in np.unravel_index([*places.values()], sizes)]
    for axis, along in zip(axes, ranks, strict=True):
        pixels.set(f"Size{axis}", str((max(along) + 1) * samples.get(axis, 1)))
    for page, *place in zip(places, *ranks, strict=True):
        ElementTree.SubElement(
            pixels, tag, {f"First{axis}": str(at) for axis, at in zip(axes, place, strict=True)}, IFD=str(page)
        )
    return True


def _pixel_sizes(root: ElementTree.Element) -> list[PixelSize | None]:
    """If only one side is given, pixels are square."""
    sizes = []
    for pixels in root.iter(root.tag.removesuffix("OME") + "Pixels"):
        down, across = (
            ("Y" if "PhysicalSizeY" in pixels.attrib else "X"),
            "X" if "PhysicalSizeX" in pixels.attrib else "Y",
        )
        sides = pixels.get(f"PhysicalSize{down}"), pixels.get(f"PhysicalSize{across}")
        sizes.append(stated_size(*sides, *(pixels.get(f"PhysicalSize{axis}Unit", "um") for axis in (across, down))))
    return sizes
