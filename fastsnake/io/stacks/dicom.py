"""DICOM, through pydicom. Of the header, only the pixel size leaves this file."""

from typing import IO, Any, NamedTuple

import imagecodecs
import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import uid
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut
from pydicom.pixels.utils import iter_pixels

from fastsnake.core.units import PixelSize, stated_aspect, stated_size
from fastsnake.io.stacks.axes import UNNAMED
from fastsnake.io.stacks.stack import Decoded, Refusal, Stack, through_palette

_PIXEL_TAGS = "PixelData", "FloatPixelData", "DoubleFloatPixelData"
_UNDEFINED_LENGTH = 0xFFFFFFFF
_CENTIMETRES = 3  # as an ultrasound region's unit

# The most direct first: of the patient, of the detector, of a radiotherapy image's plane, and of a scanned film.
_SPACINGS = "PixelSpacing", "ImagerPixelSpacing", "ImagePlanePixelSpacing", "NominalScannedPixelSpacing"
_BELOW_AIR, _CT_CLASSES = -1500, (uid.CTImageStorage, uid.EnhancedCTImageStorage)  # in Hounsfield units
_PADDINGS = {"u": "Pixel", "i": "Pixel", "f": "FloatPixel", "d": "DoubleFloatPixel"}
_SYNTAXES = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}
_ECHO_TAGS, _TIME_TAGS = (
    ("EchoNumbers", "EchoTime", "DiffusionBValue"),
    ("TemporalPositionIdentifier", "TriggerTime", "InstanceNumber"),
)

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
        self._header = header = pydicom.dcmread(self.file, defer_size=4096, force=True)
        data: Any = next((header.get_item(tag, keep_deferred=True) for tag in _PIXEL_TAGS if tag in header), None)
        if data is None or "Rows" not in header:
            raise Refusal("it is a DICOM file without pixels, such as a report or a DICOMDIR; or it is cut short")
        self.describe({UNNAMED: int(header.get("NumberOfFrames") or 1)}, (header.Rows, header.Columns))
        is_stated = bool(header.file_meta.get("TransferSyntaxUID"))
        if not is_stated:
            header.file_meta.TransferSyntaxUID = _SYNTAXES[
                bool(header.original_encoding[0]), bool(header.original_encoding[1])
            ]
        self._syntax = header.file_meta.TransferSyntaxUID
        # pydicom reads frame by frame only from a file that keeps to the standard, and parses its header again.
        is_as_stated = is_stated and getattr(data, "is_implicit_VR", None) in (None, self._syntax.is_implicit_VR)
        self._can_stream = is_as_stated and header.preamble is not None and not self._syntax.is_deflated
        if not self._syntax.is_deflated and getattr(data, "length", _UNDEFINED_LENGTH) != _UNDEFINED_LENGTH:
            self.require_bytes(data.value_tell + data.length)
        if self._syntax.is_compressed and self._syntax not in (*_CODECS, uid.JPEGBaseline8Bit, uid.RLELossless):
            raise Refusal(f"it is compressed as {self._syntax.name}, which cannot be decoded")
        self._frames: Any = None
        self._next, self._order = -1, self._by_position(self.axes.sizes.get(UNNAMED, 1))

    def _by_position(self, count: int) -> list[int]:
        """The frames as they are stored, unless they are slices of one stack that are stored out of order."""
        depths = [
            _depth(self._group(index, "PlanePositionSequence"), self._group(index, "PlaneOrientationSequence"))
            for index in range(count * ("PerFrameFunctionalGroupsSequence" in self._header and count > 2))
        ]
        if None in depths or len(set(depths)) < count or depths == sorted(depths, reverse=True):  # type: ignore[type-var]
            return list(range(count))
        return sorted(range(count), key=depths.__getitem__)  # type: ignore[arg-type]

    def decode(self, place: dict[str, int]) -> Decoded:
        header, index = self._header, self._order[place.get(UNNAMED, 0)]
        if index != self._next:  # to begin again means reading the header again
            source: Any = self.file if self._can_stream and len(self._order) > 1 else header
            self._frames = iter_pixels(source, indices=range(index, self.axes.sizes.get(UNNAMED, 1)))
            self.closing.callback(self._frames.close)
        values, self._next, padding = next(self._frames), index + 1, None
        if header.PhotometricInterpretation == "PALETTE COLOR":
            entries = np.arange(1 << header.BitsAllocated).astype(values.dtype)
            values = through_palette(values.view(f"u{values.itemsize}"), apply_color_lut(entries, header)[:, :3])
        elif values.ndim == 2:
            values, padding = self._rescaled(values, index), self._padding(values)
            # Many scanners leave out the tag.
            if padding is None and values[0, 0] <= _BELOW_AIR and header.get("SOPClassUID") in _CT_CLASSES:
                padding = values == values[0, 0]
        return Decoded(
            values, self._pixel_size(index), header.PhotometricInterpretation == "MONOCHROME1", padding=padding
        )

    def _rescaled(self, stored: NDArray[Any], index: int) -> NDArray[Any]:
        """An element that is present but empty says nothing."""
        facts = self._group(index, "PixelValueTransformationSequence")
        if facts.get("ModalityLUTSequence"):
            return apply_modality_lut(stored, facts)
        slope, intercept = (
            self._header.get("DoseGridScaling") or facts.get("RescaleSlope"),
            facts.get("RescaleIntercept"),
        )
        if not slope and not intercept:
            return stored
        values = np.multiply(stored, float(slope or 1), dtype=np.float64)
        values += float(intercept or 0)
        return values

    def _padding(self, stored: NDArray[Any]) -> NDArray[np.bool_] | None:
        """One stored value, or a range of them."""
        kind = _PADDINGS["d" if stored.dtype.char == "d" else stored.dtype.kind]
        ends = [
            end for name in ("Value", "RangeLimit") if (end := self._header.get(f"{kind}Padding{name}")) is not None
        ]
        if not ends:
            return None
        if stored.dtype.kind != "f":  # files often give a signed value as unsigned, or its bare bytes
            ends = [int.from_bytes(end, "little") if isinstance(end, bytes) else end for end in ends]
            ends = np.array(ends).astype(np.int16 if stored.dtype.kind == "i" else np.uint16).tolist()
        return stored == ends[0] if len(ends) == 1 else (stored >= min(ends)) & (stored <= max(ends))

    def _group(self, index: int, name: str) -> Any:
        """An enhanced file keeps such facts for each frame, or once for all; others keep them at the top."""
        own = self._header.get("PerFrameFunctionalGroupsSequence", [])[index : index + 1]
        groups = *own, *self._header.get("SharedFunctionalGroupsSequence", [])
        return next((group[name][0] for group in groups if group.get(name)), self._header)

    def _pixel_size(self, index: int) -> PixelSize | None:
        header = self._header
        for name in _SPACINGS:
            spacing = self._group(index, "PixelMeasuresSequence").get(name)
            if size := stated_size(*_pair(spacing or header.get(name)), "mm"):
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
        return (sizes.pop() if len(sizes) == 1 else None) or stated_aspect(*_pair(header.get("PixelAspectRatio")))


def _pair(value: Any) -> tuple[Any, Any]:
    return (value[0], value[-1]) if isinstance(value, pydicom.multival.MultiValue) and value else (value, value)


def _depth(placed: Any, turned: Any) -> float | None:
    """In mm along the slice's normal; if its orientation is not given, along the patient."""
    position, axes = placed.get("ImagePositionPatient"), turned.get("ImageOrientationPatient") or (1, 0, 0, 0, 1, 0)
    try:
        return round(float(np.cross(*np.reshape(axes, (2, 3)).astype(float)) @ np.array(position, float)), 3)
    except (TypeError, ValueError):
        return None


class Place(NamedTuple):
    """A file's, in its series."""

    series: str
    echo: tuple[float, ...]
    image_type: tuple[str, ...]  # such as magnitude or phase
    orientation: tuple[float, ...]
    depth: float | None
    time: tuple[float, ...]

    @classmethod
    def of(cls, file: IO[bytes]) -> "Place":
        header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
        echo, time = (tuple(float(_pair(header.get(tag))[0] or 0) for tag in tags) for tags in (_ECHO_TAGS, _TIME_TAGS))
        orientation = tuple(round(float(each), 2) for each in header.get("ImageOrientationPatient") or ())
        if (depth := _depth(header, header)) is None and header.get("SliceLocation") is not None:
            depth = float(header.SliceLocation)
        image_type = tuple(np.atleast_1d(header.get("ImageType") or ()).tolist())
        return cls(header.get("SeriesInstanceUID", ""), echo, image_type, orientation, depth, time)


def is_available(syntax: str) -> bool:
    """Part of pydicom's interface for decoders."""
    return True


def decode_frame(data: bytes, runner: Any) -> bytearray:
    values = getattr(imagecodecs, _CODECS[runner.transfer_syntax])(data)
    runner.set_options(bits_allocated=8 * values.itemsize, planar_configuration=0)
    return bytearray(values)


for _syntax in _CODECS:
    get_decoder(_syntax).add_plugin("fastsnake", (__name__, "decode_frame"))
