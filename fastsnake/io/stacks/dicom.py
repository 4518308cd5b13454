"""DICOM, through pydicom. Of the header, only the pixel size leaves this file."""

from typing import IO, Any

import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut
from pydicom.pixels.utils import iter_pixels

from fastsnake.io.stacks.axes import UNNAMED
from fastsnake.io.stacks.stack import Decoded, Refusal, Stack, stated_size, through_palette
from fastsnake.plane import PixelSize

_PIXEL_TAGS = "PixelData", "FloatPixelData", "DoubleFloatPixelData"
_UNDEFINED_LENGTH = 0xFFFFFFFF
_CENTIMETRES = 3  # as an ultrasound region's unit

# What Pillow, which pydicom turns to first, cannot decode.
_CODECS = {
    **dict.fromkeys([uid.JPEGLossless, uid.JPEGLosslessSV1, uid.JPEGExtended12Bit], "jpeg8_decode"),
    **dict.fromkeys([uid.JPEGLSLossless, uid.JPEGLSNearLossless], "jpegls_decode"),
    **dict.fromkeys(
        [uid.JPEG2000, uid.JPEG2000Lossless, uid.HTJ2K, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL], "jpeg2k_decode"
    ),
}


class Dicom(Stack):
    def read_header(self) -> None:
        self._header = header = pydicom.dcmread(self.file, defer_size=4096)
        data: Any = next((header.get_item(tag, keep_deferred=True) for tag in _PIXEL_TAGS if tag in header), None)
        if data is None or "Rows" not in header:
            raise Refusal("it is a DICOM file without pixels, such as a report or a DICOMDIR; or it is cut short")
        self.describe({UNNAMED: int(header.get("NumberOfFrames") or 1)}, (header.Rows, header.Columns))
        self._syntax = header.file_meta.TransferSyntaxUID
        if not self._syntax.is_deflated and getattr(data, "length", _UNDEFINED_LENGTH) != _UNDEFINED_LENGTH:
            self.require_bytes(data.value_tell + data.length)
        if self._syntax.is_compressed and self._syntax not in (*_CODECS, uid.JPEGBaseline8Bit, uid.RLELossless):
            raise Refusal(f"it is compressed as {self._syntax.name}, which cannot be decoded")
        self._frames: Any = None
        self._next = -1

    def decode(self, place: dict[str, int]) -> Decoded:
        header, index = self._header, place.get(UNNAMED, 0)
        if index != self._next:  # to begin again means reading the header again
            source: Any = header if self._syntax.is_deflated else self.file
            self._frames = iter_pixels(source, indices=range(index, self.axes.sizes.get(UNNAMED, 1)))
            self.closing.callback(self._frames.close)
        values, self._next = next(self._frames), index + 1
        if header.PhotometricInterpretation == "PALETTE COLOR":
            entries = np.arange(1 << header.BitsAllocated).astype(values.dtype)
            values = through_palette(values.view(f"u{values.itemsize}"), apply_color_lut(entries, header))
        elif values.ndim == 2:
            values = apply_modality_lut(values, self._group(index, "PixelValueTransformationSequence"))
        return Decoded(values, self._pixel_size(index), header.PhotometricInterpretation == "MONOCHROME1")

    def _group(self, index: int, name: str) -> Any:
        """An enhanced file keeps such facts for each frame, or once for all; others keep them at the top."""
        own = self._header.get("PerFrameFunctionalGroupsSequence", [])[index : index + 1]
        groups = *own, *self._header.get("SharedFunctionalGroupsSequence", [])
        return next((group[name][0] for group in groups if group.get(name)), self._header)

    def _pixel_size(self, index: int) -> PixelSize | None:
        header = self._header
        for spacing in (
            self._group(index, "PixelMeasuresSequence").get("PixelSpacing"),
            header.get("ImagerPixelSpacing"),
        ):
            if isinstance(spacing, pydicom.multival.MultiValue) and (
                size := stated_size(spacing[0], spacing[-1], "mm")
            ):
                return size
        # A region that overhangs the picture both ways shows that it has been shrunk since.
        sizes = {
            stated_size(10 * abs(region.PhysicalDeltaY), 10 * abs(region.PhysicalDeltaX), "mm")
            if region.get("RegionLocationMaxX1", 0) <= header.Columns
            or region.get("RegionLocationMaxY1", 0) <= header.Rows
            else None
            for region in header.get("SequenceOfUltrasoundRegions", [])
            if region.get("PhysicalUnitsXDirection") == region.get("PhysicalUnitsYDirection") == _CENTIMETRES
        }
        return sizes.pop() if len(sizes) == 1 else None


def series_and_number(file: IO[bytes]) -> tuple[str, int | None]:
    header = pydicom.dcmread(file, stop_before_pixels=True, specific_tags=["SeriesInstanceUID", "InstanceNumber"])
    return header.get("SeriesInstanceUID", ""), header.get("InstanceNumber")


def is_available(syntax: str) -> bool:
    """Part of pydicom's interface for decoders."""
    return True


def decode_frame(data: bytes, runner: Any) -> bytearray:
    values = getattr(imagecodecs, _CODECS[runner.transfer_syntax])(data)
    runner.set_options(bits_allocated=8 * values.itemsize, planar_configuration=0)
    return bytearray(values)


for _syntax in _CODECS:
    get_decoder(_syntax).add_plugin("fastsnake", (__name__, "decode_frame"))
