"""Compile the core's integer kernels for this machine, as viper does on a board. The source is the same."""

import sys
from typing import Any

import numba

from beliefcore import viper

_compiled: dict[Any, Any] = {}


def compile_kernels() -> None:
    """Put a compiled kernel in the place of each one imported so far. Compiled code is cached on disk."""
    if len(_compiled) == len(viper.kernels):
        return
    for kernel in viper.kernels:
        if kernel not in _compiled:
            _compiled[kernel] = numba.njit(cache=True)(kernel)
    for name, module in list(sys.modules.items()):
        if name.startswith("beliefcore."):
            for attribute, value in list(vars(module).items()):
                if callable(value) and value in _compiled:
                    setattr(module, attribute, _compiled[value])
