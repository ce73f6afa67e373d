"""How far apart two mass functions are."""

from math import sqrt

from beliefcore.evidence.focal import MAX_DENSE, MAX_STEPS, all_simple, check_limit, common_frame, size_of
from beliefcore.evidence.mass import Mass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def jousselme(first: Mass, second: Mass) -> float:
    """The root of half the sum of d(A) d(B) |A & B| / |A | B|, where d = m1 - m2 (Jousselme et al. 2001)."""
    frame = first.frame
    n = frame.size
    if first.sets is frame.simple and second.sets is frame.simple:
        a, b = first.masses, second.masses
        gap = a[n] - b[n]
        square = gap * gap * (1.0 - 2.0 / n)  # with the cross terms, since the gaps sum to 0
        for i in range(n):
            gap = a[i] - b[i]
            square += gap * gap
    else:
        common_frame([first, second])
        gaps = dict(zip(first.sets, first.masses))
        for mask, value in zip(second.sets, second.masses):
            gaps[mask] = gaps.get(mask, 0.0) - value
        square = _square(gaps, n)
    return sqrt(0.5 * square) if 0.0 < square < 2.0 else float(square > 0.0)


def similarity(first: Mass, second: Mass) -> float:
    """1 - jousselme, with all its digits even for sources that are nearly certain of different classes."""
    distance = jousselme(first, second)
    n = first.frame.size
    if distance < 0.95 or first.sets is not first.frame.simple or second.sets is not second.frame.simple:
        return 1.0 - distance
    # 1 - d = (1 - d^2) / (1 + d), and 1 - d^2 can be written as a sum of products, none negative.
    a, b = first.masses, second.masses
    total = seen_a = seen_b = 0.0
    for i in range(n):
        total += a[i] * (b[i] + seen_a) + b[i] * seen_b
        seen_a += a[i]
        seen_b += b[i]
    total += (a[n] * (seen_a * (n - 1) + seen_b) + b[n] * (seen_b * (n - 1) + seen_a)) / n + a[n] * b[n]
    return total / (1.0 + distance)


def pair_sums(masses: list[Mass], measure: "Callable[[Mass, Mass], float]") -> list[float]:
    """For each source, the sum of a symmetric measure between it and every other source."""
    common_frame(masses)
    count = len(masses)
    widest = max([len(mass.sets) for mass in masses])
    check_limit(count * (count - 1) // 2 * widest, MAX_STEPS, "comparisons between sources' masses")
    if not all_simple(masses):
        check_limit(_products(masses), MAX_STEPS, "or more products of focal sets")
    sums = [0.0] * count
    for i in range(count):
        for j in range(i):
            value = measure(masses[i], masses[j])
            sums[i] += value
            sums[j] += value
    return sums


def _products(masses: list[Mass]) -> int:
    """About how much work the distances between all pairs of sources are."""
    n = masses[0].frame.size
    total = 0
    focal = [set(mass.focal()) for mass in masses]
    for i, first in enumerate(masses):
        for j in range(i):
            if not all_simple([first, masses[j]]):
                total += min(len(focal[i] | focal[j]) ** 2 // 2, _dense_cost(n))
        if total > MAX_STEPS:
            break
    return total


def _dense_cost(n: int) -> int:
    """The number of products above which transforms are quicker; past the limit if there can be none."""
    return (n + 8) << n if n <= MAX_DENSE else MAX_STEPS + 1


def _square(gaps: dict[int, float], n: int) -> float:
    square = gaps.pop(0, 0.0) ** 2  # the empty set is like itself and nothing else
    pairs = len(gaps) * len(gaps) // 2
    if n <= MAX_DENSE and pairs > _dense_cost(n):
        from beliefcore.evidence.dense import jaccard_square

        return square + jaccard_square(gaps, n)
    check_limit(pairs, MAX_STEPS, "products of focal sets")
    seen: list[tuple[int, float]] = []
    for a, x in gaps.items():
        if x:
            cross = 0.0
            for b, y in seen:
                if a & b:
                    cross += y * size_of(a & b) / size_of(a | b)
            square += x * (x + 2.0 * cross)
            seen.append((a, x))
    return square
