"""Rules that put mass on unions, for when not every source can be trusted."""

from beliefcore.evidence.dense import check_size, from_superset_sums, product, superset_sums, table
from beliefcore.evidence.focal import (
    MAX_DENSE,
    MAX_SETS,
    MAX_STEPS,
    all_simple,
    check_limit,
    check_products,
    common_frame,
    pack,
)
from beliefcore.evidence.mass import Mass


def disjunctive(masses: list[Mass]) -> Mass:
    """m(C) is the sum of m1(A) m2(B) over A | B = C: at least one source is right (Dubois and Prade 1986)."""
    frame = common_frame(masses)
    n = frame.size
    _check_unions(masses)
    focal = {0: 1.0}
    for k, mass in enumerate(masses):
        steps = len(focal) * len(mass.sets)
        if n <= MAX_DENSE and steps > (n + 8) << n:
            # A union is the complement of the complements' intersection.
            check_size(n, len(masses) - k)
            rest = [pack(frame, focal)] + list(masses[k:])
            joint = from_superset_sums(product(superset_sums(table(each)[::-1]) for each in rest))
            return pack(frame, {frame.whole ^ mask: value for mask, value in joint.items()})
        check_products(steps, len(masses) - k)
        grown: dict[int, float] = {}
        for b, y in mass.focal().items():
            for a, x in focal.items():
                grown[a | b] = grown.get(a | b, 0.0) + x * y
            check_limit(len(grown), MAX_SETS, "focal sets")
        focal = grown
    return pack(frame, focal)


def dubois_prade(masses: list[Mass]) -> Mass:
    """A product goes to its sets' intersection or, if that is empty, their union (Dubois and Prade 1988)."""
    frame = common_frame(masses)
    _check_unions(masses)
    states = {(frame.whole, 0): 1.0}  # by intersection and union so far
    steps = 0
    for mass in masses:
        focal = mass.focal()
        steps += len(states) * len(focal)
        check_limit(steps, MAX_STEPS, "or more products of focal sets")
        grown: dict[tuple[int, int], float] = {}
        for mask, y in focal.items():
            for (common, union), x in states.items():
                state = (common & mask, union | mask)
                grown[state] = grown.get(state, 0.0) + x * y
            check_limit(len(grown), MAX_SETS, "focal sets")
        states = grown
    result: dict[int, float] = {}
    for (common, union), x in states.items():
        result[common or union] = result.get(common or union, 0.0) + x
    return pack(frame, result)


def _check_unions(masses: list[Mass]) -> None:
    """Refuse simple masses whose unions would be too many. Those of other shapes are counted on the way."""
    if not all_simple(masses):
        return
    choices = 1
    used: set[int] = set()
    for mass in masses:
        singles = [mask for mask in mass.focal() if mask != mass.frame.whole]
        used.update(singles)
        choices = min(choices * len(singles), 1 << 40)
    total = ways = 1
    for size in range(1, min(len(masses), len(used)) + 1):
        ways = ways * (len(used) + 1 - size) // size
        total += ways
    unions = min(total, choices + 1)
    check_limit(unions, MAX_SETS, "focal sets")
    check_limit(unions * sum([len(mass.sets) for mass in masses]), MAX_STEPS, "products of focal sets")
