"""Frames, constructors, decisions, transforms and the range classifier, on examples worked by hand."""

import json

import pytest

import beliefcore as bc
from beliefcore import EvidenceError, Frame, Mass, RangeClassifier

ABC = Frame("ABC")
SAMPLE = Mass(ABC, {"A": 0.5, ("B", "C"): 0.3, "*": 0.2})


def same(mass, expected):
    return bc.as_dict(mass) == pytest.approx(expected, abs=2e-6)


def test_submodules_and_unknown_names():
    from beliefcore import ticks

    assert ticks.diff(3, 1) == 2
    with pytest.raises(AttributeError, match="nothing"):
        bc.nothing  # noqa: B018


@pytest.mark.parametrize("names, cause", [(["A"], "2 to 1024"), ("ABA", "twice"), ([0, 1], "must be text")])
def test_bad_frames(names, cause):
    with pytest.raises(ValueError, match=cause):
        Frame(names)


def test_any_text_is_a_name():
    frame = Frame(["a", "b", "a,b", "*", " a"])
    assert [frame.mask(s) for s in ("a,b", ("a", "b"), "*", " a", "b,*", ())] == [4, 3, 8, 16, 10, 0]
    mass = Mass(frame, {4: 0.25, 3: 0.25, 8: 0.25, frame.whole: 0.25})
    assert Mass(frame, bc.as_dict(mass)).focal() == mass.focal()


def test_a_frame_of_200():
    frame = Frame([str(i) for i in range(200)])
    sources = [Mass(frame, {"199": 0.5, "*": 0.5}), Mass(frame, {("0", "199"): 0.5, "*": 0.5})]
    assert same(bc.dempster(sources), {"199": 0.5, ("0", "199"): 0.25, "*": 0.25})
    assert bc.deng_entropy(Mass.vacuous(frame)) == pytest.approx(200)
    assert bc.decide(bc.yuan(sources)) == "199"


def test_reading_a_mass():
    assert repr(SAMPLE) == "Mass({'A': 0.5, ('B', 'C'): 0.3, '*': 0.2})"
    assert [SAMPLE["B"], SAMPLE["C, B"], SAMPLE.belief("A,B"), SAMPLE.plausibility("B")] == pytest.approx(
        [0, 0.3, 0.5, 0.5]
    )
    assert bc.commonality(SAMPLE, "B,C") == pytest.approx(0.5)
    assert bc.plausibility_transform(SAMPLE) == pytest.approx([7 / 17, 5 / 17, 5 / 17])
    assert bc.nonspecificity(SAMPLE) == pytest.approx(0.3 + 0.2 * 1.5849625)


def test_tables_and_back():
    assert bc.belief_table(SAMPLE) == pytest.approx([0, 0.5, 0, 0.5, 0, 0.5, 0.3, 1])
    for there, back in (
        (bc.belief_table, bc.from_belief_table),
        (bc.plausibility_table, bc.from_plausibility_table),
        (bc.commonality_table, bc.from_commonality_table),
    ):
        assert same(back(ABC, there(SAMPLE)), bc.as_dict(SAMPLE))
    with pytest.raises(ValueError, match="no belief function"):
        bc.from_belief_table(Frame("AB"), [0, 0.7, 0.7, 1])


def test_constructors():
    assert same(bc.from_probabilities(ABC, {"C": 0.2, "A": 0.8}), {"A": 0.76, "C": 0.19, "*": 0.05})
    assert same(bc.from_likelihoods(ABC, [2, 8, 4], reliability=1), {"B": 0.5, ("B", "C"): 0.25, "*": 0.25})
    assert same(bc.from_label(ABC, ["A", "C"], reliability=0.8), {("A", "C"): 0.8, "*": 0.2})
    assert same(bc.from_labels(ABC, ["A", "A", ("A", "B")]), {"A": 0.5, ("A", "B"): 0.25, "*": 0.25})
    with pytest.raises(ValueError, match="one row of 3"):
        bc.from_probabilities(ABC, [[0.2, 0.3, 0.5]])
    with pytest.raises(ValueError, match="a label is a name"):
        bc.from_label(ABC, 1)


def test_decisions_and_abstention():
    mass = Mass(ABC, {"A": 0.3, "B": 0.1, "B,C": 0.35, "*": 0.25})
    assert [bc.decide(mass, by) for by in ("pignistic", "belief", "plausibility", "dominance")] == [
        "A",
        "A",
        "B",
        None,
    ]
    assert bc.decide(mass, at_least=0.5) is None
    assert bc.decide(mass, margin=0.1) is None
    assert bc.decide(Mass.vacuous(ABC)) is None
    assert bc.undominated(Mass(ABC, {"A": 0.5, "B": 0.4, "A,B": 0.1})) == ["A", "B"]
    assert bc.decide(Mass(ABC, {"A": 0.6, "*": 0.4}), "dominance") == "A"


def test_corrections():
    assert same(bc.condition(SAMPLE, "A,B"), {"A": 0.5, "B": 0.3, ("A", "B"): 0.2})
    assert same(
        bc.contextual_discount(SAMPLE, reliability={"B": 0.6}),
        {"A": 0.3, ("A", "B"): 0.2, ("B", "C"): 0.3, "*": 0.2},
    )
    assert same(bc.cap(SAMPLE, 2), {"A": 0.5, "*": 0.5})
    with pytest.raises(ValueError, match="overlaps"):
        bc.contextual_discount(SAMPLE, reliability={"B": 0.6, "A,B": 0.5})


def test_cautious_and_bold():
    assert same(bc.cautious([SAMPLE, SAMPLE]), bc.as_dict(SAMPLE))
    open_world = Mass(ABC, {(): 0.1, "A": 0.3, "B,C": 0.6})
    assert same(bc.bold([open_world, open_world]), bc.as_dict(open_world))
    with pytest.raises(EvidenceError, match="source 2"):
        bc.cautious([SAMPLE, Mass(ABC, {"A": 1})])
    with pytest.raises(EvidenceError, match="empty set"):
        bc.bold([SAMPLE, SAMPLE])


def test_the_dissenter_gets_the_blame():
    sources = [bc.from_label(ABC, name, reliability=0.9) for name in "AABAA"]
    assert bc.conflict_shares(sources)[2] > 0.95
    assert bc.conflict_shares(sources[:2]) == [0, 0]


def test_blame_when_no_one_source_causes_the_total_conflict():
    sources = [Mass(ABC, {name: 1}) for name in "AAAABC*"]
    assert bc.conflict_shares(sources) == pytest.approx([1 / 9] * 4 + [5 / 18] * 2 + [0])


def test_equality():
    assert Mass(Frame("ABC"), {"*": 0.5, "A": 0.5}) == Mass(ABC, [0.5, 0.5, 0.0], [1, 7, 6])
    for other in (SAMPLE, Mass.vacuous(Frame("XYZ")), None):
        assert Mass.vacuous(ABC) != other


def test_votes_may_be_counted_already():
    assert same(bc.from_labels(ABC, {"A": 8, "B": 1}), {"A": 0.8, "B": 0.1, "*": 0.1})


ROWS = [[0, 10], [4, 11], [3, 12], [8, 13], [20, 30], [22, None]]
LABELS = "AABBCC"


def test_range_classifier():
    fitted = RangeClassifier.fit(ABC, ROWS, LABELS)
    ranges = RangeClassifier(ABC, **json.loads(json.dumps(fitted.state())))
    overlap, missing = ranges.masses([3, None])
    assert same(overlap, {("A", "B"): 0.9, "*": 0.1})
    assert same(missing, {"*": 1})
    assert ranges.classify([21, 30]) == "C"
    assert ranges.classify([3, None]) == "A"  # in both ranges, and nearer to A's mean
    assert ranges.classify([3, 14]) == "B"  # the second feature has the smaller FSV
    assert ranges.classify([0, 13]) == "B"  # A and B tie, and are joined
    assert ranges.classify([None, float("nan")]) is None
    assert ranges.tie_break(Mass(ABC, {"B,C": 0.6, "A": 0.4}), [19, None]) == 2
    with pytest.raises(ValueError, match="1 features, not 2"):
        ranges.masses([1])


def test_range_classifier_skips_constant_and_unseen_features():
    ranges = RangeClassifier.fit(Frame("AB"), [[0.1, None, 1], [0.1, None, 2], [0.1, 7, 4]], "AAB")
    assert ranges.classify([0.1, 9, 3.5]) == "B"
    assert ranges.classify([0.1, 9, None]) is None


def test_fsv_of_many_wide_classes_does_not_overflow():
    frame = Frame([str(i) for i in range(19)])
    rows = [
        [100000 * i + 50000 * side, 100000 * (18 - i) + 10000 * side] for i in range(19) for side in (0, 1)
    ]
    ranges = RangeClassifier.fit(frame, rows, [name for name in frame.names for _ in (0, 1)])
    assert ranges.tie_break(Mass.vacuous(frame), [0, 0]) == 18
