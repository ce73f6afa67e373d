"""Proportional conflict redistribution: each conflicting product goes back to the sets that made it."""

from math import exp

from beliefcore.evidence.dempster import survivors
from beliefcore.evidence.focal import (
    MAX_SETS,
    MAX_STEPS,
    all_simple,
    check_limit,
    common_frame,
    fold,
    normalised,
    pack,
)
from beliefcore.evidence.frame import SINGLE
from beliefcore.evidence.mass import Mass

# The trapezoid rule in u, for t = exp(u - exp(-u)) / k. Its error is about that of the floats.
_FIRST, _STEP, _NEGLIGIBLE = (-2.4, 0.6, 1e-7) if SINGLE else (-3.6, 0.24, 1e-17)


def pcr6(masses: list[Mass]) -> Mass:
    """The conjunction, with each conflicting product shared among its sets (Martin and Osswald 2006).

    Of m1(A1) ... mk(Ak), the set Ai gets back the share mi(Ai) / (m1(A1) + ... + mk(Ak)).
    """
    common_frame(masses)
    if len(masses) > 2 and all_simple(masses):
        return _by_integral(masses)
    return _by_enumeration(masses, False)


def pcr5(masses: list[Mass]) -> Mass:
    """The conjunction, with each conflicting product shared among its sets (Smarandache and Dezert 2006).

    A set's share of m1(A1) ... mk(Ak) follows the product of the masses mi(Ai) for which Ai is that set.
    For two sources this is `pcr6`.
    """
    return _by_enumeration(masses, True)


def pcr5_pairwise(masses: list[Mass]) -> Mass:
    """pcr5([pcr5([m1, m2]), m3]), and so on (Smarandache and Dezert 2006). The order matters."""
    return fold(pcr5, masses)


def _by_enumeration(masses: list[Mass], multiply: bool) -> Mass:
    frame = common_frame(masses)
    sources = [list(mass.focal().items()) for mass in masses]
    choices = 1
    for source in sources:
        choices *= len(source)
        check_limit(choices * len(sources), MAX_STEPS // 2, "or more products of focal sets")
    if len(sources) == 2:
        return pack(frame, _two_sources(sources[0], sources[1]))
    result: dict[int, float] = {}
    for choice in range(choices):
        common, product = frame.whole, 1.0
        claims: dict[int, float] = {}
        for source in sources:
            mask, value = source[choice % len(source)]
            choice //= len(source)
            common &= mask
            product *= value
            claims[mask] = claims.get(mask, 1.0) * value if multiply else claims.get(mask, 0.0) + value
        if common:
            result[common] = result.get(common, 0.0) + product
        elif product:
            product /= sum(claims.values())
            for mask, claim in claims.items():
                result[mask] = result.get(mask, 0.0) + product * claim
    return pack(frame, result)


def _two_sources(first: list[tuple[int, float]], second: list[tuple[int, float]]) -> dict[int, float]:
    result = {mask: 0.0 for mask, _ in first + second}
    for a, x in first:
        for b, y in second:
            if a & b:
                result[a & b] = result.get(a & b, 0.0) + x * y
            else:
                share = x * y / (x + y)
                result[a] += x * share
                result[b] += y * share
        if len(result) > MAX_SETS:
            check_limit(len(result), MAX_SETS, "focal sets")
    return result


def _by_integral(masses: list[Mass]) -> Mass:
    """PCR6 of simple masses in O(n k) per point, instead of (n + 1)^k products.

    Only the divisor S, the sum of the chosen masses, ties the sources together. Writing 1 / S as the
    integral of exp(-t S) over t > 0 unties them: each mass m just becomes m exp(-t m).
    """
    frame = masses[0].frame
    values = survivors(masses)[1]
    u = _FIRST
    while True:
        t = exp(u - exp(-u)) / len(masses)
        remaining = _add_shares(values, masses, t, _STEP * t * (1.0 + exp(-u)))
        if remaining < _NEGLIGIBLE:
            return Mass.simple(frame, normalised(values))
        u += _STEP


def _add_shares(values: list[float], masses: list[Mass], t: float, width: float) -> float:
    """Add the conflict that each set gets back at `t`. Returns a bound on what all larger t can add."""
    n = len(values) - 1
    rows = [[m * exp(-t * m) for m in mass.masses] for mass in masses]
    every = vague = 1.0  # the weight of all choices of one set per source, and of choosing only whole frames
    agreeing = [1.0] * n  # and of the choices that leave hypothesis i possible
    for row in rows:
        every *= sum(row)
        vague *= row[n]
        for i in range(n):
            agreeing[i] *= row[i] + row[n]
    if not every:
        return 0.0
    for mass, row in zip(masses, rows):
        # Dividing a product by this source's factor leaves the product over the other sources.
        others = every / sum(row)
        whole = row[n]
        clash = whole * others + (n - 1) * vague
        for i in range(n):
            if row[i] or whole:
                agree = agreeing[i] / (row[i] + whole)
                clash -= whole * agree
                if others > agree:
                    values[i] += width * mass.masses[i] * row[i] * (others - agree)
        if clash > 0.0:
            values[n] += width * mass.masses[n] * clash
    return every
