"""The library against its definitions, written naively in exact fractions."""

import itertools
import math
import random
from collections import defaultdict
from fractions import Fraction
from functools import reduce
from operator import and_, or_

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import beliefcore as bc
from beliefcore.evidence import rules
from beliefcore.evidence.distance import similarity

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@st.composite
def cases(draw, least=1, most=4, simple=False, doubt=False):
    """A frame, and sources as dicts of fractions, with masses that differ by up to nine digits."""
    frame = bc.Frame("ABCDE"[: draw(st.integers(2, 5))])
    sets = st.sampled_from(frame.simple) if simple or draw(st.booleans()) else st.integers(1, frame.whole)
    weights = st.one_of(st.integers(1, 9), st.integers(1, 10**9))
    sources = draw(
        st.lists(st.dictionaries(sets, weights, min_size=1, max_size=5), min_size=least, max_size=most)
    )
    if doubt:
        sources = [{**source, frame.whole: max(source.values())} for source in sources]
    return frame, [shares(source) for source in sources]


def shares(weights):
    total = sum(weights.values())
    return {key: Fraction(value) / total for key, value in weights.items()}


def built(frame, sources):
    return [bc.Mass(frame, source) for source in sources]


def assert_same(mass, exact, tolerance=1e-12):
    found = mass.focal()
    assert min(mass.masses) >= 0
    assert len(set(mass.sets)) == len(mass.sets)
    assert max(abs(found.get(s, 0) - exact.get(s, 0)) for s in {*found, *exact}) <= tolerance


def by_definition(name, frame, sources):
    result = defaultdict(Fraction)
    for choice in itertools.product(*(source.items() for source in sources)):
        sets = [s for s, _ in choice]
        common, union, product = reduce(and_, sets), reduce(or_, sets), math.prod(m for _, m in choice)
        if name.startswith("pcr") and not common:
            gather = sum if name == "pcr6" else math.prod
            for s, share in shares({s: gather(m for t, m in choice if t == s) for s in sets}).items():
                result[s] += product * share
        else:
            targets = {"disjunctive": union, "dubois_prade": common or union, "yager": common or frame.whole}
            result[targets.get(name, common)] += product
    return result


def exact_square(first, second):
    gaps = {s: first.get(s, 0) - second.get(s, 0) for s in {*first, *second}}
    pairs = itertools.product(gaps.items(), repeat=2)
    return sum(x * y * Fraction((a & b).bit_count(), (a | b).bit_count()) for (a, x), (b, y) in pairs) / 2


@pytest.mark.parametrize("name", ["conjunctive", "disjunctive", "yager", "dubois_prade", "pcr5", "pcr6"])
@quick
@given(cases())
def test_rules(name, case):
    assert_same(bc.rule(name)(built(*case)), by_definition(name, *case))


@quick
@given(cases(least=3, most=5, simple=True))
def test_the_pcr6_integral(case):
    assert_same(bc.pcr6(built(*case)), by_definition("pcr6", *case))


def test_pcr6_of_50_sources():
    """Alike sources need only a sum over how many of them choose each set."""
    a, b = Fraction(7, 10), Fraction(3, 10)
    exact = sum(math.comb(50, j) * a**j * b ** (50 - j) * j * a / (j * a + (50 - j) * b) for j in range(51))
    assert_same(bc.pcr6(built(bc.Frame("AB"), [{1: a, 2: b}] * 50)), {1: exact, 2: 1 - exact})


@quick
@given(cases(most=5))
def test_dempster(case):
    exact = by_definition("conjunctive", *case)
    lost = exact.pop(0, 0)
    assert bc.conflict(built(*case)) == pytest.approx(float(lost), abs=1e-12)
    if lost == 1:
        with pytest.raises(bc.TotalConflict):
            bc.dempster(built(*case))
    else:
        assert_same(bc.dempster(built(*case)), shares(exact))


@pytest.mark.parametrize("size", [5, 6])
def test_dense_paths(size):
    frame, rng = bc.Frame("ABCDEF"[:size]), random.Random(size)
    sources = [shares({s: rng.randint(1, 99) for s in range(1, frame.whole + 1)}) for _ in range(2)]
    for name in ("conjunctive", "disjunctive"):
        assert_same(bc.rule(name)(built(frame, sources)), by_definition(name, frame, sources))
    assert bc.jousselme(*built(frame, sources)) == pytest.approx(math.sqrt(exact_square(*sources)), abs=1e-12)


def test_the_dense_path_invents_no_focal_sets():
    frame, rng = bc.Frame("ABCDEFGH"), random.Random(1)
    sources = [shares({s: rng.randint(1, 99) for s in range(1, 256, 2)}) for _ in range(2)]
    assert set(bc.dempster(built(frame, sources)).focal()) == set(range(1, 256, 2))


@quick
@given(cases(least=2, most=2))
def test_distance(case):
    square = exact_square(*case[1])
    assert bc.jousselme(*built(*case)) == pytest.approx(math.sqrt(square), abs=1e-12)
    assert similarity(*built(*case)) == pytest.approx((1 - square) / (1 + math.sqrt(square)), abs=1e-12)


@quick
@given(cases(most=1))
def test_set_functions_and_their_inverses(case):
    frame, (source,) = case
    (mass,) = built(*case)
    every = range(frame.whole + 1)
    for counts, one, table, back in (
        (lambda s, a: s & a == s, bc.Mass.belief, bc.belief_table, bc.from_belief_table),
        (and_, bc.Mass.plausibility, bc.plausibility_table, bc.from_plausibility_table),
        (lambda s, a: s & a == a, bc.commonality, bc.commonality_table, bc.from_commonality_table),
    ):
        exact = [float(sum(m for s, m in source.items() if counts(s, a))) for a in every]
        assert [one(mass, a) for a in every] == pytest.approx(exact, abs=1e-12)
        assert table(mass) == pytest.approx(exact, abs=1e-12)
        assert_same(back(frame, exact), source)
    betp = [float(sum(m / s.bit_count() for s, m in source.items() if s & bit)) for bit in frame.simple[:-1]]
    assert mass.pignistic() == pytest.approx(betp, abs=1e-12)


@quick
@given(cases(doubt=True))
def test_cautious(case):
    frame, sources = case

    def weight(source, a):
        supersets = [b for b in range(frame.whole + 1) if b & a == a]
        q = {b: sum(m for s, m in source.items() if s & b == b) for b in supersets}
        return math.prod(q[b] if (a ^ b).bit_count() % 2 else 1 / q[b] for b in supersets)

    exact = {frame.whole: Fraction(1)}
    for a in range(1, frame.whole):
        w = min(weight(source, a) for source in sources)
        if w != 1:
            exact = by_definition("conjunctive", frame, [exact, {a: 1 - w, frame.whole: w}])
    exact.pop(0, None)
    assert_same(bc.cautious(built(*case)), shares(exact), 1e-11)


@quick
@given(cases(most=3, doubt=True), st.integers(1, 4))
def test_a_cap_claims_nothing_new(case, most):
    mass = bc.dempster(built(*case))
    capped = bc.cap(mass, most)
    assert len(capped.focal()) <= most
    assert sum(capped.masses) == pytest.approx(1)
    assert all(
        new <= old + 1e-12 for new, old in zip(bc.belief_table(capped), bc.belief_table(mass), strict=True)
    )


@pytest.mark.parametrize("name", [name for name in rules.names() if name != "bold"])
@settings(quick, max_examples=25)
@given(cases(simple=True, doubt=True))
def test_shape_and_order_do_not_matter_and_inputs_stay_unchanged(name, case):
    frame, sources = case
    simple = built(frame, sources)
    result = bc.rule(name)(simple)
    general = [bc.Mass(frame, [float(m) for m in source.values()], list(source)) for source in sources]
    assert_same(bc.rule(name)(general if name.endswith("pairwise") else general[::-1]), result.focal(), 1e-9)
    for mass, source in zip(simple + general, sources * 2, strict=True):
        assert_same(mass, source)


def test_ever_more_focal_sets_are_refused():
    frame = bc.Frame(map(str, range(30)))
    with pytest.raises(bc.EvidenceError, match="focal sets; the limit is 131072"):
        bc.dempster([bc.Mass(frame, {frame.whole ^ 1 << i: 0.5, "*": 0.5}) for i in range(30)])
