"""Rules that average the sources."""

from beliefcore.evidence.dempster import dempster
from beliefcore.evidence.focal import all_simple, common_frame, pack
from beliefcore.evidence.mass import Mass


def average(masses: list[Mass]) -> Mass:
    """m(A) is the mean of the sources' m(A): the first step of Murphy 2000."""
    return mixture(masses, average_weights(masses))


def murphy(masses: list[Mass]) -> Mass:
    """Dempster's combination of k copies of the mean of k sources (Murphy 2000)."""
    return reinforced(masses, average_weights(masses))


def average_weights(masses: list[Mass]) -> list[float]:
    common_frame(masses)
    return [1.0 / len(masses)] * len(masses)


murphy_weights = average_weights


def reinforced(masses: list[Mass], weights: list[float]) -> Mass:
    """Dempster's combination of k copies of the weighted mean of k sources."""
    return dempster([mixture(masses, weights)] * len(masses))


def mixture(masses: list[Mass], weights: list[float]) -> Mass:
    """The weighted mean, for weights that sum to 1."""
    frame = common_frame(masses)
    if all_simple(masses):
        values = [0.0] * (frame.size + 1)
        for mass, weight in zip(masses, weights):
            other = mass.masses
            for i in range(len(values)):
                values[i] += weight * other[i]
        return Mass(frame, values, frame.simple)
    focal: dict[int, float] = {}
    for mass, weight in zip(masses, weights):
        for mask, value in zip(mass.sets, mass.masses):
            focal[mask] = focal.get(mask, 0.0) + weight * value
    return pack(frame, focal)
