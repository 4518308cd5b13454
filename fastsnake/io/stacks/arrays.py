"""NumPy's .npy files."""

import io
import math
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from fastsnake.io.stacks.axes import letters_of, names_of
from fastsnake.io.stacks.stack import Decoded, Refusal, Stack, require_decodable


class Array(Stack):
    def read_header(self) -> None:
        read = npy.read_array_header_1_0 if npy.read_magic(self.file) == (1, 0) else npy.read_array_header_2_0
        self._shape, is_fortran, self._dtype = read(self.file)
        self._order: Any = "F" if is_fortran else "C"
        self._start = self.file.tell()
        if len(self._shape) < 2:
            raise Refusal(f"its shape is {self._shape}; an image has rows and columns")
        letters = letters_of(self._shape, self._dtype)
        self._names, rows = names_of(letters, self._shape), letters.index("Y")
        require_decodable(self._shape[rows:], self._dtype)
        sizes = {name: size for name, size in zip(self._names, self._shape, strict=True) if name}
        self.describe(sizes, (self._shape[rows], self._shape[rows + 1]))
        self.require_bytes(self._start + math.prod(self._shape) * self._dtype.itemsize)
        self._kept = [letter in "YXS" for letter in letters]

    def decode(self, place: dict[str, int]) -> Decoded:
        pairs = zip(self._names, self._kept, strict=True)
        return Decoded(
            np.array(
                self._mapped()[tuple(slice(None) if kept else place.get(name or "", 0) for name, kept in pairs)],
                order="C",
            )
        )

    def _mapped(self) -> NDArray[Any]:
        """Afresh for each frame, so that the pages read so far do not stay in memory."""
        if isinstance(self.file, io.BytesIO):
            return np.ndarray(self._shape, self._dtype, self.file.getvalue(), self._start, order=self._order)
        return np.memmap(self.file, self._dtype, "r", self._start, self._shape, self._order)
