"""The conjunction when its products underflow: each number is a mantissa and a power of two of its own.

Logarithms would do as much for the range, but in single precision they lose three digits over 800 sources.
"""

from math import frexp, ldexp

from beliefcore.evidence.focal import MAX_DENSE, MAX_SETS, all_simple, check_limit, check_products, pack
from beliefcore.evidence.mass import Mass, TotalConflict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def scaled_survivors(masses: list[Mass]) -> tuple[list[int], list[float]]:
    """The non-empty sets of the conjunction, and their masses times some common factor."""
    frame = masses[0].frame
    if all_simple(masses):
        values = scaled_product(_commonalities(mass.masses) for mass in masses)
        result = Mass.simple(frame, [q - values[-1] for q in values[:-1]] + values[-1:])
    else:
        result = pack(frame, _general(masses))
    if not any(result.masses):
        raise TotalConflict("total conflict: the sources share no hypothesis")
    return result.sets, result.masses


def scaled_product(rows: "Iterable[list[float]]") -> list[float]:
    """The product of each column, scaled so that the largest is between 0.5 and 1 (or all are 0)."""
    mantissas: list[float] = []
    powers: list[int] = []
    for row in rows:
        if not powers:
            mantissas = [1.0] * len(row)
            powers = [0] * len(row)
        for i in range(len(row)):
            mantissas[i], power = frexp(2.0 * mantissas[i] * row[i])  # the 2 keeps it above underflow
            powers[i] += power
    return _unscaled(mantissas, powers)


def _commonalities(masses: list[float]) -> list[float]:
    return [m + masses[-1] for m in masses[:-1]] + masses[-1:]


def _unscaled(mantissas: list[float], powers: list[int]) -> list[float]:
    top = max([power for m, power in zip(mantissas, powers) if m] or [0])
    return [ldexp(m, power - top) for m, power in zip(mantissas, powers)]


def _general(masses: list[Mass]) -> dict[int, float]:
    frame = masses[0].frame
    focal = {frame.whole: (1.0, 0)}
    for k, mass in enumerate(masses):
        steps = len(focal) * len(mass.sets)
        if frame.size <= MAX_DENSE and steps > frame.size << frame.size:
            from beliefcore.evidence.dense import conjoin

            return conjoin(masses, scaled_product)
        check_products(steps, len(masses) - k)
        result: dict[int, tuple[float, int]] = {}
        for b, value in mass.focal().items():
            y, shift = frexp(value)
            for a, (x, power) in focal.items():
                if a & b:
                    x *= y
                    power += shift
                    old, old_power = result.get(a & b, (0.0, power))
                    top = max(power, old_power)
                    x, power = frexp(ldexp(x, power - top) + ldexp(old, old_power - top))
                    result[a & b] = (x, power + top)
            check_limit(len(result), MAX_SETS, "focal sets")
        focal = result
    return dict(zip(focal, _unscaled([x for x, _ in focal.values()], [power for _, power in focal.values()])))
