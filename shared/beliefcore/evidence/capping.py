"""Bounding the number of focal sets, and so the memory and time of whatever comes next."""

from math import log

from beliefcore.evidence.focal import pack
from beliefcore.evidence.mass import Mass


def cap(mass: Mass, max_sets: int) -> Mass:
    """Keep the `max_sets` - 1 largest masses, and give the rest to the union of their sets.

    This summary (Lowrance et al. 1986) claims nothing new: no belief rises and no plausibility falls.
    """
    if max_sets < 1:
        raise ValueError("max_sets must be 1 or more")
    if len(mass.masses) - mass.masses.count(0.0) <= max_sets:
        return mass
    focal = mass.focal()
    ranked = [mask for _, mask in sorted([(-_rank(value), mask) for mask, value in focal.items()])]
    kept = {mask: focal[mask] for mask in ranked[: max_sets - 1]}
    union, rest = 0, 0.0
    for mask in ranked[max_sets - 1 :]:
        union |= mask
        rest += focal[mask]
    kept[union] = kept.get(union, 0.0) + rest
    return pack(mass.frame, kept)


def _rank(value: float) -> int:
    """Masses within 0.1% rank alike, so that a host and a board break ties the same way."""
    return round(1000.0 * log(value))
