"""From a mass function to a decision, or to none."""

from beliefcore.evidence.frame import SINGLE
from beliefcore.evidence.mass import Mass, TotalConflict

_TIE = 1e-6 if SINGLE else 1e-12  # scores this close, relative to the best, differ only by rounding


def scores(mass: Mass, by: str = "pignistic") -> list[float]:
    """The `pignistic` probability, `belief` or `plausibility` of each hypothesis, in frame order."""
    if by == "pignistic":
        return mass.pignistic()
    if by not in ("belief", "plausibility"):
        raise ValueError(f"decide by pignistic, belief, plausibility or dominance, not {by!r}")
    measure = mass.belief if by == "belief" else mass.plausibility
    return [measure(mask) for mask in mass.frame.simple[:-1]]


def plausibility_transform(mass: Mass) -> list[float]:
    """The hypotheses' plausibilities, scaled to sum to 1 (Cobb and Shenoy 2006)."""
    values = scores(mass, "plausibility")
    total = sum(values)
    if not total:
        raise TotalConflict("total conflict: all the mass is on the empty set")
    return [value / total for value in values]


def undominated(mass: Mass) -> list[str]:
    """Interval dominance: the hypotheses whose plausibility no other's belief exceeds."""
    best = max(scores(mass, "belief")) * (1.0 - _TIE)
    return [name for name, value in zip(mass.frame.names, scores(mass, "plausibility")) if value >= best]


def decide(mass: Mass, by: str = "pignistic", *, at_least: float = 0.0, margin: float = 0.0) -> "str | None":
    """The best hypothesis, or None if it ties, scores under `at_least`, or leads by less than `margin`.

    By `dominance`, its belief is the score, and must lead every other hypothesis's plausibility.
    """
    if not (0.0 <= at_least <= 1.0 and 0.0 <= margin <= 1.0):
        raise ValueError("at_least and margin are from 0 to 1")
    values = scores(mass, "belief" if by == "dominance" else by)
    best = max(values)
    winner = values.index(best)
    rivals = scores(mass, "plausibility") if by == "dominance" else values
    lead = best - max(rivals[:winner] + rivals[winner + 1 :])
    slack = _TIE * best
    if lead <= slack or lead + slack < margin or best + slack < at_least:
        return None
    return mass.frame.names[winner]
