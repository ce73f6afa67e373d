"""Time as integer milliseconds that wrap like `time.ticks_ms`, so that it never allocates on a board."""

from beliefcore.viper import const

MASK = const(0x3FFFFFFF)
_HALF = const(0x20000000)


def diff(later: int, earlier: int) -> int:
    """Signed milliseconds from `earlier` to `later`; right while they are under 6.2 days apart."""
    gap = (later - earlier) & MASK
    return gap if gap < _HALF else gap - MASK - 1


def add(tick: int, ms: int) -> int:
    """The tick that comes `ms` (0 or more) after `tick`."""
    return (tick - MASK - 1 + ms) & MASK  # subtracting first keeps the sum a small int
