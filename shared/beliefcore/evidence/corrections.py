"""Revising one source with what is known about the world, or about the source."""

from beliefcore.evidence.dempster import dempster
from beliefcore.evidence.mass import Mass
from beliefcore.evidence.notation import masks_of, number
from beliefcore.evidence.unions import disjunctive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from beliefcore.evidence.frame import Subset


def condition(mass: Mass, subset: "Subset") -> Mass:
    """Dempster's conditioning: the combination with certainty that the truth is in `subset` (Shafer 1976)."""
    return dempster([mass, Mass(mass.frame, [1.0], masks_of(mass.frame, [subset]))])


def contextual_discount(mass: Mass, *, reliability: "Mapping[Any, float]") -> Mass:
    """Discount a source whose reliability depends on what is true (Mercier et al. 2008).

    `reliability` maps disjoint sets to the source's reliability when the truth is in them; elsewhere it is 1.
    Each such context joins every focal set with probability 1 - reliability.
    """
    if not hasattr(reliability, "items"):
        raise ValueError("reliability is a dict such as {'A': 0.6}; for one figure, use mass.discount")
    frame = mass.frame
    parts = [mass]
    covered = 0
    for context, (subset, given) in zip(masks_of(frame, reliability.keys()), reliability.items()):
        value = number(given, "reliability", subset)
        if value > 1.0:
            raise ValueError(f"the reliability of {subset!r} is {given!r}, but must be from 0 to 1")
        if context & covered or not context:
            raise ValueError(f"the context {subset!r} is empty or overlaps another")
        covered |= context
        parts.append(Mass(frame, [value, 1.0 - value], [0, context]))
    return disjunctive(parts)
