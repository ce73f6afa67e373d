"""Rules that keep the conflict K in sight instead of dividing it away."""

from beliefcore.evidence.dempster import survivors
from beliefcore.evidence.focal import fold
from beliefcore.evidence.mass import Mass


def conjunctive(masses: list[Mass]) -> Mass:
    """m(C) is the sum of m1(A) m2(B) over A & B = C, and K stays on the empty set (Smets 1990)."""
    return _with_conflict_on(masses, False)


def yager(masses: list[Mass]) -> Mass:
    """The conjunction of all the sources at once, with K added to the whole frame (Yager 1987)."""
    return _with_conflict_on(masses, True)


def yager_pairwise(masses: list[Mass]) -> Mass:
    """yager([yager([m1, m2]), m3]), and so on, as many papers apply Yager 1987. The order matters."""
    return fold(yager, masses)


def _with_conflict_on(masses: list[Mass], whole: bool) -> Mass:
    sets, values = survivors(masses)
    frame = masses[0].frame
    target = frame.whole if whole else 0
    lost = 1.0 - sum(values)
    if lost > 0.0 and _can_conflict(masses):
        if target in sets:
            values[sets.index(target)] += lost
        else:
            sets, values = sets + [target], values + [lost]
    return Mass(frame, values, sets)


def _can_conflict(masses: list[Mass]) -> bool:
    """False if some hypothesis is in every focal set: what is missing from 1 is then only rounding."""
    common = masses[0].frame.whole
    for mass in masses:
        for mask, value in zip(mass.sets, mass.masses):
            if value:
                common &= mask
                if not common:
                    return True
    return False
