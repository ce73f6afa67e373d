"""Rules for sources that may share evidence (Denoeux 2008). A repeated source counts once."""

from math import exp, log

from beliefcore.evidence.focal import all_simple, common_frame, normalised, pack
from beliefcore.evidence.mass import EvidenceError, Mass


def cautious(masses: list[Mass], *, normalise: bool = True) -> Mass:
    """w(A) = min w_i(A) on the canonical conjunctive weights (Denoeux 2008). Needs m(whole frame) > 0."""
    frame = common_frame(masses)
    _require(masses, frame.whole, "cautious rule needs some mass on the whole frame; discount")
    if not (normalise and all_simple(masses)):
        return pack(frame, _smallest_weights(masses, False, normalise))
    # Here w({i}) = 1 / (1 + m({i}) / m(whole)), so each hypothesis keeps its largest ratio.
    least = min([mass.masses[-1] for mass in masses])
    values = [0.0] * frame.size + [least]
    for mass in masses:
        scale = least / mass.masses[-1]
        for i in range(frame.size):
            values[i] = max(values[i], scale * mass.masses[i])
    return Mass.simple(frame, normalised(values))


def bold(masses: list[Mass]) -> Mass:
    """v(A) = min v_i(A) on the canonical disjunctive weights (Denoeux 2008). Needs m(empty set) > 0."""
    frame = common_frame(masses)
    _require(masses, 0, "bold rule needs some mass on the empty set; use another rule for")
    return pack(frame, {frame.whole ^ s: m for s, m in _smallest_weights(masses, True, False).items()})


def _require(masses: list[Mass], mask: int, advice: str) -> None:
    for number, mass in enumerate(masses):
        if not mass[mask]:
            raise EvidenceError(f"the {advice} source {number + 1}")


def _smallest_weights(masses: list[Mass], complemented: bool, normalise: bool) -> dict[int, float]:
    """-log w is the Moebius inverse of log commonality, so the smallest w is the largest of those."""
    from beliefcore.evidence.dense import EPSILON, check_size, from_superset_sums, superset_sums, table

    size = masses[0].frame.size
    check_size(size, 3 * len(masses))
    largest: list[float] = []
    for mass in masses:
        commonalities = superset_sums(table(mass)[::-1] if complemented else table(mass))
        strengths = superset_sums([log(q) for q in commonalities], inverse=True)
        largest = [max(a, b) for a, b in zip(largest, strengths)] if largest else strengths
    logs = superset_sums(largest)
    top = max(logs[1:] if normalise else logs)
    commonalities = [0.0 if normalise else exp(logs[0] - top)] + [exp(q - top) for q in logs[1:]]
    focal = from_superset_sums(commonalities, 8 * size * EPSILON)
    return dict(zip(focal, normalised(list(focal.values()))))
