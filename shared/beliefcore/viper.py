"""The names that integer kernels use, so that CPython can run the same source.

MicroPython's compiler recognises `@micropython.viper`, `const(...)` and the pointer types by their spelling,
and never looks at the definitions here. CPython hides what a board does not forgive: kernels must keep every
intermediate value within 32 bits, and nothing checks their indices. Viper has no `-> None`, so a kernel
without a result is annotated `-> object`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias, TypeVar

    Kernel = TypeVar("Kernel", bound=Callable[..., Any])
    ptr8: TypeAlias = Any  # bytes or a bytearray; loads are unsigned
    ptr32: TypeAlias = Any  # an array("i")
else:
    ptr8 = ptr32 = object

kernels: "list[Callable[..., Any]]" = []  # for a host that wants to compile them


def const(value: int) -> int:
    return value


class micropython:
    @staticmethod
    def viper(kernel: "Kernel") -> "Kernel":
        kernels.append(kernel)
        return kernel
