"""Signed 32-bit integers in few bytes: 7 bits a byte, highest first, with bit 7 set while more follow."""

from beliefcore.viper import micropython, ptr8, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Iterable


def write(output: bytearray, numbers: "Iterable[int]", running: bool = False) -> None:
    """With `running`, each number goes as its difference from the one before, which must fit 32 bits too."""
    previous = 0
    for number in numbers:
        value = number - previous
        if running:
            previous = number
        shift = 0
        while not -64 <= value >> shift < 64:
            shift += 7
        while shift:
            output.append(value >> shift & 127 | 128)
            shift -= 7
        output.append(value & 127)


@micropython.viper
def _read(data: ptr8, at: int, end: int, numbers: ptr32, count: int, running: int) -> int:
    previous = 0
    for index in range(count):
        if at >= end:
            return -1
        byte = data[at]
        at += 1
        value = (byte & 63) - (byte & 64)
        while byte & 128:
            if at >= end:
                return -1
            byte = data[at]
            at += 1
            value = value << 7 | byte & 127
        value += previous
        numbers[index] = value
        if running:
            previous = value
    return at


def read(data: bytes, at: int, numbers: "array[int]", count: int, running: bool = False) -> int:
    """Fills the first `count` places of an array("i") from `data[at:]`, and returns where they end."""
    if not 0 <= count <= len(numbers):
        raise ValueError("no room for the numbers")
    at = _read(data, at, len(data), numbers, count, int(running))
    if at < 0:
        raise ValueError("the message ends too soon")
    return at
