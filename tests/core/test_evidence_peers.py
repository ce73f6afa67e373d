"""Differential tests: wherever another library has the same operation, the results agree."""

import random
from functools import reduce

import evidencelib
import pybelief
import pyds
import pytest
from evtools import combinations, corrections, decision
from evtools.dsvector import DSVector

import beliefcore as bc


@pytest.fixture(params=range(24))
def sources(request):
    """Two to four sources, every third case of the simple shape, all with some mass on the whole frame."""
    rng = random.Random(request.param)
    frame = bc.Frame("abcde"[: rng.randint(3, 5)])
    pool = frame.simple[:-1] if request.param % 3 == 0 else range(1, frame.whole)
    weights = [
        {s: rng.uniform(0.1, 1) for s in [*rng.sample(pool, 3), frame.whole]}
        for _ in range(rng.randint(2, 4))
    ]
    return [bc.Mass(frame, {s: w / sum(each.values()) for s, w in each.items()}) for each in weights]


def by_sets(mass):
    return {frozenset(bc.set_names(mass.frame, s)): m for s, m in mass.focal().items()}


def assert_same(mass, theirs):
    ours = by_sets(mass)
    assert max(abs(ours.get(s, 0) - theirs.get(s, 0)) for s in {*ours, *theirs}) < 1e-9


def near(value):
    return pytest.approx(value, abs=1e-9)


def test_pyds(sources):
    first, *rest = [pyds.MassFunction(by_sets(mass)) for mass in sources]
    mass, frame = sources[0], sources[0].frame
    assert_same(bc.dempster(sources), first.combine_conjunctive(rest))
    assert_same(bc.conjunctive(sources), first.combine_conjunctive(rest, normalization=False))
    assert_same(bc.disjunctive(sources), first.combine_disjunctive(rest))
    assert_same(bc.condition(mass, "a,b"), first.condition("ab"))
    assert mass.pignistic() == near([first.pignistic()[name] for name in frame.names])
    assert bc.nonspecificity(mass) == near(first.hartley_measure())
    subsets = [bc.set_names(frame, s) for s in range(frame.whole + 1)]
    assert bc.belief_table(mass) == near([first.bel(s) for s in subsets])
    assert bc.plausibility_table(mass) == near([first.pl(s) for s in subsets])
    assert bc.commonality_table(mass) == near([first.q(s) for s in subsets])
    possibility = dict(zip(frame.names, [0.3, 1.0, 0.6, 0.1, 0.8], strict=False))
    assert_same(
        bc.from_likelihoods(frame, possibility, reliability=1),
        pyds.MassFunction.from_possibility(possibility),
    )


def test_pyds_cautious():
    """pyds fails on any canonical weight above 1, so this uses only sources that have none."""
    frame = bc.Frame("abc")
    pair = [bc.Mass(frame, {"a,b": 0.5, "*": 0.5}), bc.Mass(frame, {"b,c": 0.75, "*": 0.25})]
    first, second = (pyds.MassFunction(by_sets(mass)) for mass in pair)
    assert_same(bc.cautious(pair, normalise=False), first.combine_cautious(second))


def test_evidencelib(sources):
    mass, names = sources[0], sources[0].frame.names
    frame = evidencelib.Frame.dst(names)
    first, *rest = [
        frame.mass({"|".join(sorted(s)): m for s, m in by_sets(each).items()}) for each in sources
    ]

    def read(result):
        return {frozenset(key.split("|")) - {"empty"}: m for key, m in result.to_dict().items()}

    for name in ("dempster", "conjunctive", "disjunctive", "yager", "dubois_prade", "pcr5", "pcr6"):
        assert_same(bc.rule(name)(sources), read(getattr(first, name)(*rest)))
    assert_same(mass.discount(reliability=0.7), read(first.discount(0.7)))
    assert mass.pignistic() == near([first.pignistic()[name] for name in names])
    assert bc.jousselme(mass, sources[1]) == near(first.jousselme_distance(rest[0]))
    assert bc.deng_entropy(mass) == near(first.deng_entropy())
    assert bc.nonspecificity(mass) == near(first.nonspecificity())


def test_evtools(sources):
    mass, names = sources[0], list(sources[0].frame.names)

    def vectors(masses):
        return [DSVector.from_sparse(names, by_sets(each)) for each in masses]

    first, *_ = theirs = vectors(sources)
    assert_same(bc.dempster(sources), reduce(combinations.dempster, theirs).sparse)
    assert_same(bc.conjunctive(sources), reduce(combinations.crc, theirs).sparse)
    assert_same(bc.disjunctive(sources), reduce(combinations.drc, theirs).sparse)
    assert_same(bc.cautious(sources[:2], normalise=False), combinations.cautious(*theirs[:2]).sparse)
    open_world = [bc.average([each, bc.Mass(mass.frame, {(): 1})]) for each in sources[:2]]
    assert_same(bc.bold(open_world), combinations.bold(*vectors(open_world)).sparse)
    reliability = {frozenset(name): 0.9 - 0.15 * i for i, name in enumerate(names)}
    assert_same(
        bc.contextual_discount(mass, reliability=reliability),
        corrections.contextual_discount(first, reliability).sparse,
    )
    assert bc.plausibility_transform(mass) == near(list(first.to_plp()))
    fused = bc.dempster(sources)
    assert set(bc.undominated(fused)) == decision.strong_dominance(*vectors([fused]))


def test_pybelief(sources):
    first, *_ = theirs = [pybelief.MassFunction(mass.frame.names, mass.focal()) for mass in sources]
    assert_same(bc.yager_pairwise(sources), reduce(pybelief.MassFunction.combine_yager, theirs).focal_sets())
    assert bc.conflict(sources[:2]) == near(first.conflict(theirs[1]))
    assert bc.deng_entropy(sources[0]) == near(first.entropy_deng())
