"""How every kernel is compiled and cached."""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.int32]
Indices = NDArray[np.intp]
Bytes = NDArray[np.uint8]
# One element of a structured array: named fields that kernels can change in place.
Record = Any

# Indexing with this skips Numba's test for negative indices, which keeps hot loops branch-free.
unsigned = cast(type[int], np.uintp)
# Passing a kernel a literal would compile it again for that one value.
signed = cast(type[int], np.intp)

_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS = {
    "error_model": "numpy",
    # Leaves out "nnan" and "ninf", which would delete the tests that catch bad input.
    "fastmath": {"contract", "nsz"},
    # Without the runtime a kernel cannot allocate, and no reference counts are kept around calls.
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_ANY_ORDER = {"contract", "nsz", "reassoc"}


@functools.cache
def _digest(folder: Path) -> str:
    """Of the sources that a kernel in `folder` may call: its own folder's, and those of the folders above it."""
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    root = Path(__file__).parent
    folders = {root, folder, *(parent for parent in folder.parents if parent.is_relative_to(root))}
    for source in sorted(source for each in folders for source in each.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]


def _key_on_sources(function: Callable[..., Any], source: str) -> None:
    # Numba's cache is keyed on this name, and by itself misses edits to callees in other files.
    function.__qualname__ += f"_{_digest(Path(source).parent)}"


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own first sets up the whole compiler and the runtime, for 0.2 s. A finished kernel needs neither.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: _Function, **options: Any) -> _Function:
    """Compile on first use, release the GIL, and cache the machine code on disk."""
    _key_on_sources(function, function.__code__.co_filename)
    # An option left unset is inherited from whichever caller happens to compile first.
    dispatcher = numba.njit(nogil=True, forceinline=False, **_OPTIONS | options)(function)
    with contextlib.suppress(RuntimeError):  # no writable cache folder: compile in each process
        dispatcher._cache = _Cache(function)
    return cast(_Function, dispatcher)


def c_function(signature: Any, function: Callable[..., Any], callee: ModuleType) -> Any:
    """Compile now, with C's calling convention, and cache as `kernel` does. `callee` holds the kernels it calls."""
    _key_on_sources(function, str(callee.__file__))
    options = {name: value for name, value in _OPTIONS.items() if name != "no_cfunc_wrapper"}
    compiled = CFunc(function, numba.core.sigutils.normalize_signature(signature), {}, options)
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    compiled.compile()
    return compiled


def helper(function: _Function, **options: Any) -> _Function:
    """Compile a part of a kernel. It is inlined, and from Python it runs uncompiled."""
    return cast(_Function, numba.extending.register_jitable(forceinline=True, **_OPTIONS | options)(function))


def summing_kernel(function: _Function) -> _Function:
    """One whose sums may be taken in any order, which lets the compiler vectorise them."""
    return kernel(function, fastmath=_ANY_ORDER)


def summing_helper(function: _Function) -> _Function:
    return helper(function, fastmath=_ANY_ORDER)


def direct(function: _Function) -> _Function:
    """Call a kernel without Numba inspecting the arguments, which takes 10 µs if they hold tuples and records.

    The class of the first argument must settle the types of all of them.
    """
    entries: dict[type, Callable[..., Any]] = {}

    def call(*arguments: Any) -> Any:
        if (kind := type(arguments[0])) not in entries:
            entries[kind] = cast(Any, function).compile(tuple(map(numba.typeof, arguments)))
        return entries[kind](*arguments)

    return cast(_Function, call)


def section(function: _Function) -> _Function:
    """A long helper with one caller. Numba pastes it in, which saves compiling it and all its callees twice."""
    return cast(_Function, numba.njit(inline="always", **_OPTIONS)(function))


def variant(generic: Callable[..., Any], first: type) -> Callable[[_Function], _Function]:
    """Make a kernel the body of `generic` for calls whose first argument is the named tuple `first`."""

    def register(body: _Function) -> _Function:
        def forward(*arguments: Any) -> Any:
            return body(*arguments)

        @numba.extending.overload(generic, jit_options=_OPTIONS, strict=False)  # type: ignore[untyped-decorator]
        def choose(*arguments: Any) -> Any:
            return forward if getattr(arguments[0], "instance_class", None) is first else None

        return body

    return register


@contextlib.contextmanager
def before_compiling(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify`, once, if a kernel used inside this block is not in the cache."""
    once = functools.cache(notify)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            once()

        on_end = on_start

    with event.install_listener("numba:compile", Listener()):
        yield
