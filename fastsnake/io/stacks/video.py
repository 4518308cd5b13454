"""Video, through PyAV."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsnake._extras import extra
from fastsnake.core.units import stated_aspect
from fastsnake.io.stacks.axes import UNNAMED
from fastsnake.io.stacks.stack import Decoded, PastTheEnd, Refusal, Stack, upright

SUFFIXES = ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ogv", ".webm", ".wmv"


class Video(Stack):
    """Frames must be asked for in rising order."""

    _orientation = 0

    def read_header(self) -> None:
        with self._opened() as video:
            if not video.streams.video:
                raise Refusal("it holds no video")
            stream = video.streams.video[0]
            # Headers often lack the count, or have it wrong. Nothing is decoded for this.
            count = sum(packet.size > 0 for packet in video.demux(stream))
            self.describe({UNNAMED: count}, (stream.height, stream.width))
            self._aspect = stated_aspect(1, stream.sample_aspect_ratio)
        self._frames: Iterator[tuple[int, Any]] = enumerate(self.closing.enter_context(self._opened()).decode(video=0))

    def _opened(self) -> Any:
        av = extra("av", "reading video")
        self.file.seek(0)
        try:
            # A playlist in disguise must not open other files or addresses.
            return av.open(self.file, "r", options={"protocol_whitelist": "none"})
        except av.FFmpegError as error:
            raise Refusal(f"it cannot be read as video: {error.strerror}") from None

    def decode(self, place: dict[str, int]) -> Decoded:
        frame = next((frame for index, frame in self._frames if index == place.get(UNNAMED, 0)), None)
        if frame is None:
            raise PastTheEnd("the video ends before that frame")
        # Asked once, as a frame that has been asked is not freed until the next collection.
        values, self._orientation = _at_stored_depth(frame), self._orientation or _orientation(frame)
        return upright(Decoded(values, self._aspect, has_alpha=values.shape[2:] == (4,)), self._orientation)


def _at_stored_depth(frame: Any) -> NDArray[Any]:
    """FFmpeg's conversions would stretch 10 or 12 bits to 16."""
    form = frame.format
    bits, has_alpha = form.components[0].bits, any(component.is_alpha for component in form.components)
    if form.name.startswith("gray") and 8 < bits <= 16:
        (plane,), dtype = frame.planes, ">u2" if form.is_big_endian else "<u2"
        return np.ndarray((frame.height, frame.width), dtype, plane, strides=(plane.line_size, 2)).astype(np.uint16)
    if form.name.startswith("gray"):
        return frame.to_ndarray(format="gray" if bits <= 8 else "grayf32le")
    if bits <= 8:
        return frame.to_ndarray(format="rgba" if has_alpha else "rgb24")
    return frame.to_ndarray(format="rgba64le" if has_alpha else "rgb48le") >> max(16 - bits, 0)


def _orientation(frame: Any) -> int:
    """As TIFF numbers them. A display matrix takes (x, y) to (a x + c y, b x + d y), and so may mirror too."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    return ((1, 4), (2, 3))[a < 0][d < 0] if abs(a) >= abs(b) else ((5, 8), (6, 7))[c < 0][b < 0]
