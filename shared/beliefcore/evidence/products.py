"""The conjunction of masses of any shape: pair by pair, or through commonalities when that is less work."""

from beliefcore.evidence.focal import MAX_DENSE, MAX_SETS, MAX_STEPS, check_limit, common_frame, pack
from beliefcore.evidence.mass import Mass


def general_survivors(masses: list[Mass]) -> tuple[list[int], list[float]]:
    """The non-empty sets of the conjunction and their masses, unnormalised."""
    frame = common_frame(masses)
    n = frame.size
    dense_cost = (n + 8) << n  # of one source's transform, in products of two masses
    focal = dict(zip(masses[0].sets, masses[0].masses))
    for k in range(1, len(masses)):
        mass = masses[k]
        if n <= MAX_DENSE and len(focal) * len(mass.sets) > dense_cost:
            from beliefcore.evidence.dense import conjoin

            focal = conjoin([pack(frame, focal)] + list(masses[k:]))
            break
        focal = intersect(focal, mass)
    focal.pop(0, None)
    result = pack(frame, focal)
    return result.sets, result.masses


def intersect(focal: dict[int, float], mass: Mass) -> dict[int, float]:
    """The conjunction of two mass functions, without the empty set."""
    pairs = list(focal.items())
    steps = len(pairs) * len(mass.sets)
    if steps > MAX_STEPS:
        check_limit(steps, MAX_STEPS, "products of focal sets")
    result: dict[int, float] = {}
    get = result.get
    for b, y in zip(mass.sets, mass.masses):
        if y:
            for a, x in pairs:
                a &= b
                if a:
                    result[a] = get(a, 0.0) + x * y
            if len(result) > MAX_SETS:
                check_limit(len(result), MAX_SETS, "focal sets")
    return result
