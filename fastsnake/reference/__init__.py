"""The equations in plain NumPy: the tests' oracle and the benchmarks' baseline.

Modules and functions carry the names of the kernels they check, and share no code with them.
Curves are (2, n) arrays, rows then columns, as in the kernels.
"""

from numpy import float64
from numpy.typing import NDArray

Floats = NDArray[float64]
