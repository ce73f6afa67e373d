"""Faults seen in other belief-function libraries, and work that could explode."""

import pytest

import beliefcore as bc
from beliefcore import EvidenceError, Frame, Mass, TotalConflict, conflict, dempster
from beliefcore.evidence import rules

AB = Frame("AB")
ABC = Frame("ABC")
WIDE = Frame([str(i) for i in range(30)])


def wide_sources(count):
    rows = [[1 + (7 * i + 11 * k) % 13 for i in range(30)] for k in range(count)]
    return [bc.from_probabilities(WIDE, [value / sum(row) for value in row]) for row in rows]


@pytest.mark.parametrize("count", [50, 500])
@pytest.mark.parametrize("second", [2, 6])  # B keeps the simple shape, and {B, C} does not
def test_many_sources_match_integer_arithmetic(count, second):
    eighths = [[(4, 3, 1), (3, 4, 1), (2, 2, 4)][k % 3] for k in range(count - 1)] + [(5, 1, 2)]
    a = b = whole = 1
    for x, y, z in eighths:
        a, b, whole = a * (x + z), b * (y + z), whole * z
    exact = [part * 1000000 // (a + b - whole) / 1000000 for part in (a - whole, b - whole, whole)]
    result = dempster([Mass(ABC, {1: x / 8, second: y / 8, 7: z / 8}) for x, y, z in eighths])
    assert [result[1], result[second], result[7]] == pytest.approx(exact, abs=5e-6)
    assert sum(result.masses) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("frame, second", [(AB, "B"), (ABC, "B"), (ABC, "B,C")])
def test_400_against_401(frame, second):
    sources = [Mass(frame, {"A": 0.9, "*": 0.1})] * 400 + [Mass(frame, {second: 0.9, "*": 0.1})] * 401
    result, k = bc.dempster_with_conflict(sources)
    assert [result["A"], result[second], k] == pytest.approx([1 / 11, 10 / 11, 1], abs=2e-5)


def test_dense_sources_that_underflow():
    frame = Frame("ABCDEF")
    leaning = [Mass(frame, {s: 0.937 if s == top else 0.063 / 62 for s in range(1, 64)}) for top in (1, 2)]
    result = dempster([leaning[0]] * 300 + [leaning[1]] * 301)
    ratio = leaning[1].plausibility("B") / leaning[1].plausibility("A")
    assert result["B"] == pytest.approx(ratio / (1 + ratio), abs=1e-4)


def test_a_tiny_overlap_is_not_total_conflict():
    sources = [Mass(ABC, {name: 1, "C": 1e-30}) for name in "ABAB"]
    assert dempster(sources).focal() == {4: 1.0}


def test_faint_evidence_keeps_its_digits():
    faint = Mass(ABC, {"B": 1, "*": 0}).discount(reliability=1e-12)
    assert dempster([faint, faint])["B"] == pytest.approx(2e-12, rel=1e-5, abs=0)


def test_the_entropy_of_near_certainty_keeps_its_digits():
    assert bc.deng_entropy(Mass(AB, {"A": 1 - 1e-8, "B": 1e-8})) == pytest.approx(2.801812e-7, rel=1e-5)
    assert bc.deng_entropy(Mass(AB, {"A": 0.9991, "B": 0.0009})) == pytest.approx(0.0104039, rel=1e-5)


@pytest.mark.parametrize("second", ["B", "B,C"])
def test_total_conflict(second):
    sources = [Mass(ABC, {"A": 1}), Mass(ABC, {second: 1})]
    with pytest.raises(TotalConflict):
        dempster(sources)
    assert conflict(sources) == 1
    assert bc.yager(sources).focal() == {7: 1.0}
    assert bc.conjunctive(sources).focal() == {0: 1.0}
    assert bc.pcr6(sources)["A"] == 0.5
    assert bc.conflict_shares(sources) == [0.5, 0.5]


@pytest.mark.parametrize(
    "masses, cause",
    [
        ({"A": float("nan"), "B": 1}, "mass of 'A' is nan"),
        ({"A": float("inf")}, "mass of 'A' is inf"),
        ({"A": 1.2, "B": -0.2}, "mass of 'B' is -0.2"),
        ({"A": 0.9, "B": 0.8}, "sum to 1.7"),
        ({"A": 0.99}, "sum to 0.99"),
        ({}, "sum to 0"),
        ({"A": "1"}, "text"),
        ({"A": None}, "is None"),
        ({"D": 1}, "'D' is not in the frame"),
        ({8: 1}, "bitmask"),
        ({"A,B": 0.5, "B,A": 0.5}, "twice"),
        ([0.5, 0.5, 0], "from_probabilities"),
    ],
)
def test_bad_masses_are_refused(masses, cause):
    with pytest.raises(ValueError, match=cause):
        Mass(ABC, masses)


@pytest.mark.parametrize("third", [0.333, 0.33])
def test_rounded_masses_are_accepted(third):
    assert Mass(ABC, {"A": third, "B": third, "C": third}).pignistic() == pytest.approx([1 / 3] * 3)


def test_one_zero_does_not_veto_nine_classifiers():
    rows = [[0.99, 0.005, 0.005]] * 9 + [[0, 1, 0]]
    for convert in (bc.from_probabilities, bc.from_likelihoods):
        assert dempster([convert(ABC, row) for row in rows]).belief("A") > 0.99


def test_discount_says_which_way_round_it_is():
    certain = Mass(AB, {"A": 1})
    assert certain.discount(rate=0.2)["A"] == pytest.approx(0.8)
    assert certain.discount(reliability=0.2)["A"] == pytest.approx(0.2)
    with pytest.raises(TypeError):
        certain.discount(0.2)
    for keywords in ({}, {"rate": 0.2, "reliability": 0.8}, {"rate": 1.1}, {"reliability": float("nan")}):
        with pytest.raises(ValueError, match="reliability"):
            certain.discount(**keywords)


@pytest.mark.parametrize("name", rules.names())
def test_no_sources_and_mixed_frames_are_refused(name):
    with pytest.raises(ValueError, match="no sources"):
        bc.rule(name)([])
    with pytest.raises(ValueError, match="source 2 is on Frame"):
        bc.rule(name)([Mass.vacuous(ABC), Mass.vacuous(Frame("CBA"))])


@pytest.mark.parametrize("name", rules.names())
def test_what_is_not_a_list_of_masses_is_named(name):
    mass = Mass.vacuous(ABC)
    for sources, cause in (
        (mass, "one list"),
        ((each for each in [mass, mass]), "one list"),
        ({"x": mass}, "one list"),
        ([mass, {"A": 1}], "source 2 is a dict"),
    ):
        with pytest.raises(TypeError, match=cause):
            bc.rule(name)(sources)


def test_class_numbers_are_never_taken_for_bitmasks():
    frame = Frame("012")
    for work in (
        lambda: Mass(frame, {0: 0.2, 1: 0.3, 2: 0.5}),
        lambda: Mass(frame, {2: 0.5, "*": 0.5}),
        lambda: bc.condition(Mass.vacuous(frame), 2),
        lambda: bc.contextual_discount(Mass.vacuous(frame), reliability={2: 0.5}),
    ):
        with pytest.raises(ValueError, match="a name or a bitmask"):
            work()
    assert bc.from_label(frame, 2) == bc.from_label(frame, "2")
    assert bc.from_probabilities(frame, {2: 1}) == bc.from_label(frame, "2")
    assert Mass(frame, {(1, 2): 1}) == Mass(frame, {"1,2": 1})


@pytest.mark.parametrize("name", rules.names(node_only=True))
def test_sources_that_know_nothing_give_ignorance(name):
    assert bc.as_dict(bc.rule(name)([Mass.vacuous(ABC)] * 3)) == pytest.approx({"*": 1})


@pytest.mark.parametrize("name", rules.names(node_only=True))
def test_node_rules_take_50_sources_on_30_classes(name):
    result = bc.rule(name)(wide_sources(49) + [Mass.vacuous(WIDE)])
    assert result.sets is WIDE.simple
    assert min(result.masses) >= 0
    assert sum(result.masses) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("name", ["disjunctive", "dubois_prade", "pcr5"])
def test_rules_that_would_explode_are_refused(name):
    with pytest.raises(EvidenceError, match="the limit is"):
        bc.rule(name)(wide_sources(10))


def test_other_work_that_would_explode_is_refused():
    general = Mass(WIDE, {"0,1": 0.5, "2,3": 0.3, "*": 0.2})
    halves = [Mass(WIDE, [0.5, 0.5], [WIDE.whole ^ 1 << i % 16, WIDE.whole]) for i in range(4000)]
    varied = [Mass(WIDE, [0.01] * 100, list(range(100 * i + 1, 100 * i + 101))) for i in range(60)]
    for work in (
        lambda: dempster(halves),  # each step is within the limit
        lambda: bc.deng(varied),  # and so is each distance
        lambda: bc.belief_table(general),
        lambda: bc.from_commonality_table(WIDE, []),
        lambda: bc.cautious([general, general]),
        lambda: bc.pcr6([general] * 50),
    ):
        with pytest.raises(EvidenceError, match="the limit is"):
            work()
