"""Video, through PyAV."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fastsnake._extras import extra
from fastsnake.io.stacks.axes import UNNAMED
from fastsnake.io.stacks.stack import Decoded, PastTheEnd, Refusal, Stack

SUFFIXES = ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ogv", ".webm", ".wmv"


class Video(Stack):
    """Frames must be asked for in rising order."""

    def read_header(self) -> None:
        with self._opened() as video:
            if not video.streams.video:
                raise Refusal("it holds no video")
            stream = video.streams.video[0]
            # Headers often lack the count, or have it wrong. Nothing is decoded for this.
            count = sum(packet.size > 0 for packet in video.demux(stream))
            self.describe({UNNAMED: count}, (stream.height, stream.width))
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
        is_grey, is_deep = frame.format.name.startswith("gray"), frame.format.components[0].bits > 8
        form = ("gray16le" if is_deep else "gray") if is_grey else "rgb48le" if is_deep else "rgb24"
        return Decoded(np.rot90(frame.to_ndarray(format=form), round(frame.rotation / 90)))
