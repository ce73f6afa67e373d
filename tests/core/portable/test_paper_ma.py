"""Ma et al. 2023: each printed table that follows from some reading, and both variants from end to end."""

import pytest

from beliefcore import Frame, Mass, NearestMeans, dempster, from_probabilities, ma, rule, rule_weights
from beliefcore.evidence.focal import normalised
from beliefcore.evidence.ma import clarities, linear_discount, similarities, squared_discount, weight_of

PAIR = Frame("AB")
ACTIVITIES = Frame(["lying", "standing", "walking", "upstairs", "running"])
TABLE_1 = [[0.3, 0.7], [0.3, 0.7], [0.9, 0.1]]
TABLE_3 = [
    [9.7987, 0.1868, 87.5275],
    [9.7676, 0.2126, 91.183],
    [9.7433, 0.3021, 103.4257],
    [10.8592, 2.8186, 120.4410609],
    [17.511, 3.8023, 161.3601],
]
TABLE_4 = [
    [0.145, 0.724, 0.127, 0.003, 0.001],
    [0.217, 0.249, 0.502, 0.018, 0.013],
    [0.113, 0.155, 0.628, 0.078, 0.025],
]
EXAMPLE = [from_probabilities(PAIR, row, reliability=1) for row in TABLE_1]
EXPERIMENT = NearestMeans(ACTIVITIES, TABLE_3).masses([9.7728, 0.39, 101.0])


def multiplied(frame, rows):
    return dempster([Mass.simple(frame, normalised(row) + [0.0]) for row in rows]).pignistic()


def test_table_2_dempster():
    assert dempster(EXAMPLE).pignistic() == pytest.approx([0.6231, 0.3769], abs=5e-5)


@pytest.mark.parametrize(
    "baseline, printed, by_eq_16",
    [
        ("conflict", 0.4101, 0.29674),
        ("clarity", 0.7354, 0.85157),
        ("product", 0.5841, 0.61545),
        ("mean", 0.5716, 0.59353),
    ],
)
def test_table_2_baselines(baseline, printed, by_eq_16):
    pairs = zip(similarities(EXAMPLE, shares=True), clarities(EXAMPLE, scaled=True))
    weighted = list(zip(TABLE_1, [weight_of(similar, clear, baseline) for similar, clear in pairs]))
    linear = multiplied(PAIR, [linear_discount(row, weight, 4) for row, weight in weighted])
    assert linear == pytest.approx([printed, 1 - printed], abs=5e-5)
    squared = multiplied(PAIR, [squared_discount(row, weight) for row, weight in weighted])
    assert squared[0] == pytest.approx(by_eq_16, abs=1e-5)


def test_table_4():
    for mass, printed in zip(EXPERIMENT, TABLE_4):
        assert mass.pignistic() == pytest.approx(printed, abs=1e-3)


def test_similarity():
    assert similarities(EXPERIMENT, shares=True) == pytest.approx([0.563, 0.743, 0.694], abs=5e-4)
    assert similarities(EXPERIMENT) == pytest.approx([1.03038, 1.42915, 1.32116], abs=1e-4)


def test_table_5():
    assert dempster(EXPERIMENT).pignistic() == pytest.approx([0.0496, 0.3901, 0.5602, 0.0001, 0], abs=1e-3)
    rows = [linear_discount(row, weight, 4) for row, weight in zip(TABLE_4, [0.414, 0.73, 0.607])]
    assert multiplied(ACTIVITIES, rows) == pytest.approx([0.1148, 0.2639, 0.5674, 0.0305, 0.0234], abs=5e-4)


def test_eq_15_on_the_printed_figures_chooses_the_wrong_class():
    weights = [weight_of(*pair) for pair in zip([0.563, 0.743, 0.694], [0.551, 0.252, 0.197])]
    assert weights == pytest.approx([0.553714, 0.448614, 0.406923], abs=2e-6)
    squared = multiplied(ACTIVITIES, [squared_discount(row, w) for row, w in zip(TABLE_4, weights)])
    assert squared == pytest.approx([0.18247, 0.33871, 0.215521, 0.132581, 0.130718], abs=2e-6)
    linear = multiplied(ACTIVITIES, [linear_discount(row, w, 4) for row, w in zip(TABLE_4, weights)])
    assert linear == pytest.approx([0.144167, 0.394137, 0.344876, 0.061434, 0.055386], abs=2e-6)


def test_table_6_averages_and_gains_follow_from_its_classes():
    shares = normalised([15882, 27180, 22185, 23539, 20999])
    accuracies = [
        [0.9056, 1.0, 0.5597, 0.9011, 0.7875],
        [0.9014, 0.9979, 0.7107, 0.8, 0.8211],
        [0.9016, 0.999, 0.641, 0.8658, 0.9066],
    ]
    plain, wang, proposed = [sum(a * b for a, b in zip(shares, row)) for row in accuracies]
    assert [plain, wang, proposed] == pytest.approx([0.8355, 0.8497, 0.8663], abs=5e-5)
    assert [100 * (proposed - plain), 100 * (proposed - wang)] == pytest.approx([3.1, 1.7], abs=0.05)


@pytest.mark.parametrize(
    "name, sources, weights, fused",
    [
        ("ma", EXAMPLE, [0.73958, 0.73958, 0.5852], [0.38979, 0.61021]),
        ("ma_recovered", EXAMPLE, [0.51594, 0.51594, 0.54633], [0.52436, 0.47564]),
        ("ma", EXPERIMENT, [0.62032, 0.75882, 0.72041], [0.09713, 0.28999, 0.58067, 0.01906, 0.01315]),
        (
            "ma_recovered",
            EXPERIMENT,
            [0.58016, 0.54534, 0.57529],
            [0.11784, 0.3641, 0.44974, 0.03796, 0.03035],
        ),
    ],
)
def test_end_to_end(name, sources, weights, fused):
    assert rule_weights(name, sources) == pytest.approx(weights, abs=5e-5)
    assert rule(name)(sources).pignistic() == pytest.approx(fused, abs=5e-5)


def test_a_distrusted_source_says_nothing_and_never_the_opposite():
    opposed = [from_probabilities(PAIR, row, reliability=1) for row in ([0.99, 0.01], [0.01, 0.99])]
    assert ma(opposed).pignistic() == [0.5, 0.5]
    agreeing = [from_probabilities(PAIR, [0.6, 0.4])] * 3
    assert rule("ma_clarity")(agreeing).pignistic() == [0.5, 0.5]


def test_nearest_means_with_exact_and_missing_readings():
    nearest = NearestMeans.fit(Frame("ABC"), [[1, 5], [3, None], [2, 7], [9, None]], ["A", "A", "B", "C"])
    assert nearest.state() == {"means": [[2, 5], [2, 7], [9, None]]}
    exact, partial = nearest.masses([2, 8])
    assert exact.masses == [0.5, 0.5, 0, 0]
    assert partial.masses == pytest.approx([0.25, 0.75, 0, 0])
    assert [mass["*"] for mass in nearest.masses([None, float("nan")])] == [1, 1]
    assert len(nearest.present([None, 8])) == 1
