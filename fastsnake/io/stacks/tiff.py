"""TIFF, with ImageJ's and OME's stacks, through tifffile."""

import math
import re
import struct
from typing import Any, NamedTuple

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import EXTRASAMPLE, PHOTOMETRIC, RESUNIT

from fastsnake.core.gaps import HUGE
from fastsnake.core.units import PIXELS, PixelSize, ratio, stated_aspect, stated_size
from fastsnake.io.stacks import ome, stack
from fastsnake.io.stacks.axes import UNNAMED, letters_of, names_of
from fastsnake.io.stacks.calibration import calibrated
from fastsnake.io.stacks.stack import Decoded, Refusal, Stack

_SERIES = "series"
_ASIDES = "thumbnail", "label", "macro", "overview", "map", "label image", "macro image"  # of scanned slides
_GREY = PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.PALETTE, PHOTOMETRIC.MASK, PHOTOMETRIC.CFA
_ALPHA = EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA
_UNITS = {RESUNIT.INCH: "inch", RESUNIT.CENTIMETER: "cm", RESUNIT.MILLIMETER: "mm", RESUNIT.MICROMETER: "um"}


class _Series(NamedTuple):
    """Pages of one kind, which together form an array."""

    pages: Any
    number: int  # among the file's
    letters: str
    names: list[str | None]

    @property
    def size(self) -> tuple[int, int]:
        return self.pages.shape[self.letters.index("Y")], self.pages.shape[self.letters.index("X")]

    @property
    def sizes(self) -> dict[str, int]:
        return {name: size for name, size in zip(self.names, self.pages.shape, strict=True) if name}


class Tiff(Stack):
    def read_header(self) -> None:
        # One file of a set stands for itself, and never opens the others.
        self._tiff: Any = self.closing.enter_context(tifffile.TiffFile(self.file, _multifile=False))
        self._require_whole()
        xml = self._tiff.ome_metadata
        own, sizes_stated = ome.own_part(xml, self.path.name, len(self._tiff.pages)) if xml else (None, [])
        if own:
            self.file.seek(0)
            self._tiff = self.closing.enter_context(tifffile.TiffFile(self.file, omexml=own, _multifile=False))
        every: list[Any] = list(self._tiff.series)
        self._axis = UNNAMED if all(each.kind == "generic" or each.axes in ("YX", "YXS") for each in every) else _SERIES
        if len(every) > 1 and every[0].kind == "generic":  # which tifffile has grouped by size, and so reordered
            pages = sorted((page.aspage() for each in every for page in each), key=lambda page: page.treeindex)
            every = [tifffile.TiffPageSeries([page], page.shape, page.dtype, page.axes) for page in pages]
        self._series = [
            self._series_of(each, number) for number, each in enumerate(every) if not (number and _is_aside(each))
        ]
        self._masks = [each for each in every[1:] if each.keyframe.is_mask]
        sizes = {self._axis: len(self._series)} if len(self._series) > 1 else {}
        for series in self._series:
            sizes |= {name: max(size, sizes.get(name, 1)) for name, size in series.sizes.items()}
        self.describe(sizes, self._series[0].size)
        # Unless tifffile could follow the description, there is no telling which of several images a page is of.
        is_matched = every[0].kind == "ome" and len(sizes_stated) == len(every)
        self._ome_sizes = sizes_stated if is_matched else sizes_stated[:1] * len(every) * (len(set(sizes_stated)) == 1)

    def _require_whole(self) -> None:
        """tifffile logs a broken chain of pages, and goes on with those that it has."""
        tiff, form = self._tiff, self._tiff.tiff
        last = tiff.pages[len(tiff.pages) - 1]
        self.file.seek(tiff.pages.next_page_offset)
        link = self.file.read(form.offsetsize)
        if len(link) < form.offsetsize or struct.unpack(form.offsetformat, link)[0] + 2 > self.length:
            raise Refusal(f"it is cut short after page {len(tiff.pages)}")
        self._require_data(last)
        stated = (tiff.imagej_metadata or {}).get("images", 1) if not tiff.is_ome else 1
        if len(tiff.pages) == 1 and stated > 1 and not tiff.is_micromanager and last.is_contiguous:
            self.require_bytes(last.dataoffsets[0] + stated * last.nbytes)

    def _require_data(self, page: Any) -> None:
        if page is None:
            raise Refusal("that frame is not in the file")
        self.require_bytes(max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))))

    def _series_of(self, pages: Any, number: int) -> _Series:
        page, letters = pages.keyframe, pages.axes
        # tifffile saves a bare array whose shape suggests colours as such, whatever it holds.
        is_bare = pages.kind == "shaped" and "axes" not in self._tiff.shaped_metadata[number]
        is_channels = page.photometric in _GREY and not (page.samplesperpixel == 2 and _has_alpha(page))
        if is_bare and "S" not in letters and pages.shape[-1] > 1:
            letters = letters_of(pages.shape, pages.dtype)
        elif is_bare and letters.endswith("SYX") and (page.dtype != np.uint8 or page.samplesperpixel > 3):
            letters = letters.replace("S", "Q")
        elif is_channels or (is_bare and letters_of(pages.shape, pages.dtype).endswith("C")):
            letters = letters.replace("S", "C")
        if not {"Y", "X"} <= set(letters):
            raise Refusal(f"its axes are {letters}; an image has rows and columns")
        return _Series(pages, number, letters, names_of(letters, pages.shape))

    def decode(self, place: dict[str, int]) -> Decoded:
        series = self._series[place.get(self._axis, 0) if len(self._series) > 1 else 0]
        stack.require_size(series.size)
        index = [place.get(name or "", 0) for name in series.names]
        if any(at >= size for at, size in zip(index, series.pages.shape, strict=True)):
            raise Refusal(f"that series has only {series.sizes}")
        page, values = series.pages.keyframe, self._samples(series, index)
        is_one_sample = page.samplesperpixel > 1 and "S" not in series.letters
        shown, is_negative = (values, False) if is_one_sample else self._shown(values, page)
        if self._tiff.is_imagej and page.photometric in _GREY:
            shown, is_negative = calibrated(shown, self._tiff.imagej_metadata or {}, is_negative)
        indices = values if page.photometric == PHOTOMETRIC.PALETTE else None
        has_alpha = _has_alpha(page) and shown.shape[2:] in ((2,), (4,))
        if has_alpha and page.extrasamples[0] == EXTRASAMPLE.ASSOCALPHA:
            shown = _unmultiplied(shown)
        # Pages that are only alike each have their own resolution.
        is_loose = series.pages.kind in ("generic", "uniform") and series.names[0] == UNNAMED and index[0] > 0
        size = self._pixel_size(series, series.pages[index[0]].aspage() if is_loose else page)
        padding = self._transparency_mask(series) if (no_data := _no_data(values, page)) is None else no_data
        decoded = Decoded(shown, size, is_negative, indices, has_alpha, padding)
        return stack.upright(decoded, page.tags.valueof("Orientation"))

    def _samples(self, series: _Series, index: list[int]) -> NDArray[Any]:
        """(rows, columns), then any colours. Only the pages that hold them are read."""
        pages, page, shape = series.pages, series.pages.keyframe, series.pages.shape
        split = min(series.letters.index(letter) for letter in "YXS" if letter in series.letters)
        while split and math.prod(shape[split:]) < page.size:
            split -= 1
        stack.require_decodable(shape[split:], pages.dtype)
        count, block = math.prod(shape[split:]), int(np.ravel_multi_index([0, *index[:split]], (1, *shape[:split])))
        if pages.dataoffset is not None:
            start = pages.dataoffset + block * count * pages.dtype.itemsize
            self.require_bytes(start + count * pages.dtype.itemsize)
            self._tiff.filehandle.seek(start)
            values = self._tiff.filehandle.read_array(self._tiff.byteorder + pages.dtype.char, count)
        else:
            parts = [pages[block * count // page.size + each] for each in range(count // page.size)]
            for part in parts:
                self._require_data(part)
            values = parts[0].asarray() if len(parts) == 1 else np.stack([part.asarray() for part in parts])
        pairs = list(zip(series.letters, index, strict=True))[split:]
        values = values.reshape(shape[split:])[tuple(slice(None) if letter in "YXS" else at for letter, at in pairs)]
        kept = [letter for letter, _ in pairs if letter in "YXS"]
        return values.transpose([kept.index(letter) for letter in "YXS" if letter in kept])

    def _shown(self, values: NDArray[Any], page: Any) -> tuple[NDArray[Any], bool]:
        """Brightness from what is stored, and whether it is to be shown as a negative."""
        kind, white = page.photometric, (1 << page.bitspersample) - 1
        if kind == PHOTOMETRIC.PALETTE:
            if _is_lookup_table(palette := page.colormap.T):
                return values, palette[0].sum() > palette[-1].sum()
            if self._tiff.is_imagej:  # which measures the indices, whatever colours it shows
                return values, False
            return stack.through_palette(values, palette), False
        if values.dtype == bool:
            values, white = values * np.uint8(255), 255
        if kind == PHOTOMETRIC.MINISWHITE and values.ndim == 2:
            return (values, True) if values.dtype.kind != "u" or self._tiff.is_imagej else (white - values, False)
        if kind == PHOTOMETRIC.SEPARATED and values.dtype.kind == "u" and page.samplesperpixel >= 4:
            return ((white - values[..., :3]) * np.float32(1 - values[..., 3:4] / white)).round().astype(
                values.dtype
            ), False
        if kind == PHOTOMETRIC.RGB or (kind == PHOTOMETRIC.YCBCR and page.compression in (6, 7, 33005)):
            # A further sample that is not alpha is a band, unless it only pads.
            is_band = values.shape[2] > 3 and not _has_alpha(page) and np.ptp(values[..., 3:]) > 0
            return values if is_band else values[..., : 3 + _has_alpha(page)], False
        if kind not in _GREY:
            raise Refusal(f"its colours are stored as {getattr(kind, 'name', kind)}; save it as RGB or grey")
        return values, False

    def _transparency_mask(self, series: _Series) -> NDArray[np.bool_] | None:
        """A page of its own, as GDAL writes it."""
        found = next((each for each in self._masks if each.shape == series.size), None)
        return None if found is None else found.asarray() == 0

    def _pixel_size(self, series: _Series, page: Any) -> PixelSize | None:
        tiff = self._tiff
        if self._ome_sizes and (size := self._ome_sizes[series.number]):
            return size
        (columns, rows), facts = page.resolution, tiff.imagej_metadata or {}
        if "unit" in facts and columns and rows:
            if ratio(str(facts["unit"]), PIXELS) == 1:
                return stated_aspect(columns, rows)
            per_unit = (
                1e4 if (page.resolutionunit, facts["unit"]) == (RESUNIT.CENTIMETER, "um") else 1
            )  # as ImageJ reads it
            return stated_size(per_unit / rows, per_unit / columns, str(facts["unit"]), facts.get("yunit"))
        if tiff.is_svs and (microns := re.search(r"\|\s*MPP\s*=\s*([\d.]+)", page.description)):
            return stated_size(microns[1], microns[1], "um")
        if tiff.is_lsm:
            return stated_size(1e6 * tiff.lsm_metadata["VoxelSizeY"], 1e6 * tiff.lsm_metadata["VoxelSizeX"], "um")
        return stack.size_from_resolution(rows, columns, _UNITS.get(page.resolutionunit))


def _no_data(stored: NDArray[Any], page: Any) -> NDArray[np.bool_] | None:
    """Where every sample has the value that GDAL's tag gives."""
    if (text := page.tags.valueof("GDAL_NODATA")) is None:
        return None
    value = float(str(text).replace(",", "."))
    with np.errstate(over="ignore"):
        # The text of a float's limit is often rounded.
        is_equal = np.isclose(stored, value, rtol=1e-5) if abs(value) > HUGE else stored == value
    return is_equal if is_equal.ndim == 2 else np.asarray(is_equal.all(2))


def _unmultiplied(picture: NDArray[Any]) -> NDArray[Any]:
    alpha = picture[..., -1:]
    opaque = np.iinfo(picture.dtype).max if picture.dtype.kind in "iu" else 1
    colours = picture[..., :-1] * (opaque / np.where(alpha, alpha, opaque))
    return np.dstack([colours if opaque == 1 else colours.round().clip(0, opaque), alpha]).astype(picture.dtype)


def _has_alpha(page: Any) -> bool:
    return any(sample in _ALPHA for sample in page.extrasamples[:1])


def _is_lookup_table(palette: NDArray[Any]) -> bool:
    """A smooth ramp of colours is for display, and its indices are what was measured."""
    steps = np.abs(np.diff(palette.astype(np.int64), axis=0))
    return len(palette) >= 256 and 0 < steps.max() <= palette.max() / 8 and steps.any(1).mean() > 0.7


def _is_aside(pages: Any) -> bool:
    return bool(pages.keyframe.is_reduced or pages.keyframe.is_mask or pages.name.lower() in _ASIDES)
