"""The conjunction of masses of any shape: pair by pair, or through commonalities when that is less work."""

from beliefcore.evidence.focal import (
    MAX_DENSE,
    MAX_SETS,
    MAX_STEPS,
    check_limit,
    check_products,
    common_frame,
    pack,
)
from beliefcore.evidence.mass import Mass


def general_survivors(masses: list[Mass]) -> tuple[list[int], list[float]]:
    """The non-empty sets of the conjunction and their masses, unnormalised."""
    frame = common_frame(masses)
    n = frame.size
    focal = dict(zip(masses[0].sets, masses[0].masses))
    for k in range(1, len(masses)):
        mass = masses[k]
        steps = len(focal) * len(mass.sets)
        if n > MAX_DENSE or steps < 2 << n:
            check_products(steps, len(masses) - k)
            focal = _through_dict(focal, mass)
        elif steps <= (n + 12) << n and steps <= MAX_STEPS:  # about what one source's transform costs
            check_products(steps, len(masses) - k)
            focal = _through_table(focal, mass)
        else:
            from beliefcore.evidence.dense import conjoin

            focal = conjoin([pack(frame, focal)] + list(masses[k:]))
            break
    focal.pop(0, None)
    result = pack(frame, focal)
    return result.sets, result.masses


def _through_dict(focal: dict[int, float], mass: Mass) -> dict[int, float]:
    result: dict[int, float] = {}
    pairs = list(focal.items())
    for b, y in zip(mass.sets, mass.masses):
        if y:
            for a, x in pairs:
                a &= b
                if a in result:
                    result[a] += x * y
                elif a:
                    result[a] = x * y
            if len(result) > MAX_SETS and mass.frame.size > MAX_DENSE:
                check_limit(len(result), MAX_SETS, "focal sets")
    return result


def _through_table(focal: dict[int, float], mass: Mass) -> dict[int, float]:
    """When there are more products than sets, a list of all the sets is quicker than a dict."""
    result = [0.0] * (mass.frame.whole + 1)
    pairs = list(focal.items())
    for b, y in zip(mass.sets, mass.masses):
        for a, x in pairs:
            result[a & b] += x * y
    result[0] = 0.0
    return {mask: value for mask, value in enumerate(result) if value}
