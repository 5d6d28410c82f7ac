"""The compile policy of every kernel."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

# Enough for sums to vectorise, while NaN and infinity keep their meaning.
_REORDERED_ARITHMETIC = {"reassoc", "contract", "nsz", "arcp"}


def kernel(
    function: Callable[..., Any] | None = None,
    *,
    allocates: bool = False,
    reorder: bool = False,
    inner: bool = False,
    inline: bool = True,
) -> Any:
    """Compile a function on first use, without the GIL, and cache it on disk where possible.

    A kernel calls only kernels of its own folder: an edit there renews the folder's cache.

    Parameters
    ----------
    allocates : bool
        The kernel creates or returns arrays, or copies one slice to another. Other kernels skip
        reference counting, which would cost more than a short loop does.
    reorder : bool
        Floating-point sums may be reordered.
    inner : bool
        Only other kernels call it, so it needs neither a Python wrapper nor a cache file.
    inline : bool
        An inner kernel is copied into its callers. Say False for a long one with several callers,
        whose copies would only lengthen the compilation.
    """
    if function is None:
        return partial(kernel, allocates=allocates, reorder=reorder, inner=inner, inline=inline)
    # Numba names cache files after the function, and does not notice edits to its callees.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": _REORDERED_ARITHMETIC if reorder else False,
        "no_cpython_wrapper": inner,
        "no_cfunc_wrapper": True,
        "_nrt": allocates,
        "forceinline": inner and inline,
    }
    if not inner:
        with suppress(RuntimeError):  # no folder is writable
            return numba.njit(function, cache=True, **options)
    return _once_for_all_constants(numba.njit(function, **options))


def with_code(result: Callable[..., Any], emit: Callable[..., Any], *cases: tuple) -> Any:
    """Give a function its own LLVM code. Its Python body is its meaning, and runs with the JIT off.

    `result` maps the argument types to the result's, or to None where the function does not apply.
    """

    def register(function: Any) -> Any:
        class Typing(AbstractTemplate):
            key = staticmethod(function)

            def generic(self, args: tuple, keywords: dict) -> Any:
                kind = result(*args)
                return None if kind is None else kind(*args)

        infer_global(function, types.Function(Typing))
        for case in cases or [(types.VarArg(types.Any),)]:
            lower_builtin(function, *case)(emit)
        return function

    return register


def _once_for_all_constants(compiled: Any) -> Any:
    """Numba would compile a callee anew for each literal number that it is called with."""
    if resolve := getattr(compiled, "get_call_template", None):  # absent with the JIT off
        compiled.get_call_template = lambda args, named: resolve(
            tuple(map(types.unliteral, args)), named
        )
    return compiled


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:8]
