"""The Kalman belief filter, the anchoring filter, and their forgetting."""

from math import log

import pytest

from beliefcore import (
    AnchoringFilter,
    EvidenceError,
    ForwardFilter,
    Frame,
    KalmanFilter,
    Mass,
    decide,
    set_names,
)
from beliefcore.tracking.anchoring import adjust

ABC = Frame("ABC")


def mass(letters, frame=ABC):
    return Mass(frame, {tuple(key): value for key, value in letters.items()})


def lettered(result):
    return {"".join(set_names(result.frame, s)): m for s, m in result.focal().items()}


HALF_LIFE_MS = 10000 * log(2)  # a rate of 0.1 per second
FILTERS = [
    (kind, transition) for kind in (KalmanFilter, AnchoringFilter) for transition in ("direct", "spread")
]
FADED = {
    "spread": [
        {
            "A": 0.491238,
            "B": 0.245619,
            "C": 0.081873,
            "AB": 0.077496,
            "AC": 0.060275,
            "BC": 0.034443,
            "ABC": 0.009056,
        },
        {
            "A": 0.220728,
            "B": 0.110364,
            "C": 0.036788,
            "AB": 0.214786,
            "AC": 0.167056,
            "BC": 0.09546,
            "ABC": 0.154818,
        },
        {
            "A": 0.081201,
            "B": 0.040601,
            "C": 0.013534,
            "AB": 0.20929,
            "AC": 0.162781,
            "BC": 0.093018,
            "ABC": 0.399576,
        },
        {
            "A": 2.7e-05,
            "B": 1.4e-05,
            "C": 5e-06,
            "AB": 0.006023,
            "AC": 0.004685,
            "BC": 0.002677,
            "ABC": 0.98657,
        },
    ],
    "direct": [
        {"A": 0.542902, "B": 0.271451, "C": 0.090484, "ABC": 0.095163},
        {"A": 0.363918, "B": 0.181959, "C": 0.060653, "ABC": 0.393469},
        {"A": 0.220728, "B": 0.110364, "C": 0.036788, "ABC": 0.632121},
        {"A": 0.004043, "B": 0.002021, "C": 0.000674, "ABC": 0.993262},
    ],
}
# Time, report, then conflict, gain and variance, then the state.
RUN = [
    (0, {"A": 0.8, "B": 0.1, "C": 0.1}, [0.0, 0.5, 0.5], {"A": 0.36, "B": 0.045, "C": 0.045, "ABC": 0.55}),
    (
        1000,
        {"A": 0.7, "B": 0.2, "C": 0.1},
        [0.150248, 0.411851, 0.411851],
        {
            "A": 0.432819,
            "B": 0.095802,
            "C": 0.058736,
            "AB": 0.020511,
            "AC": 0.020511,
            "BC": 0.004558,
            "ABC": 0.367064,
        },
    ),
    (
        2500,
        None,
        [0.0, 0.0, 0.486851],
        {
            "A": 0.32064,
            "B": 0.070972,
            "C": 0.043512,
            "AB": 0.08103,
            "AC": 0.076586,
            "BC": 0.022451,
            "ABC": 0.384809,
        },
    ),
    (
        6000,
        {"A": 0.1, "B": 0.8, "C": 0.1},
        [0.26228, 0.480285, 0.480285],
        {
            "A": 0.125977,
            "B": 0.364122,
            "C": 0.054455,
            "AB": 0.072031,
            "AC": 0.067433,
            "BC": 0.020604,
            "ABC": 0.295377,
        },
    ),
    (
        6500,
        {"B": 0.9, "C": 0.1},
        [0.239104, 0.426733, 0.426733],
        {
            "A": 0.065346,
            "B": 0.534529,
            "C": 0.066653,
            "AB": 0.052313,
            "AC": 0.041571,
            "BC": 0.022368,
            "ABC": 0.217221,
        },
    ),
]


@pytest.mark.parametrize("transition", ["direct", "spread"])
@pytest.mark.parametrize("steps", [[1], [0.25, 0, 0.05, 0.7]])
def test_forgetting_is_the_same_in_any_steps(transition, steps):
    for dt_ms, expected in zip([1000, 5000, 10000, 50000], FADED[transition]):
        tracker = KalmanFilter(ABC, half_life_ms=HALF_LIFE_MS, transition=transition)
        tracker.mass = mass({"A": 0.6, "B": 0.3, "C": 0.1})
        for step in steps:
            tracker.predict(step * dt_ms)
        assert lettered(tracker.mass) == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("transition", ["direct", "spread"])
def test_reference_run(transition):
    """Both transitions give single hypotheses the same plausibility, and so the same gains."""
    tracker = KalmanFilter(
        ABC, half_life_ms=HALF_LIFE_MS, transition=transition, ignorance=0.1, drift_per_s=0.05, variance=1
    )
    now = 0
    for time, report, figures, state in RUN:
        tracker.predict(time - now)
        now = time
        if report:
            tracker.update(mass(report))
            assert [tracker.conflict, tracker.gain] == pytest.approx(figures[:2], abs=2e-6)
        assert tracker.variance == pytest.approx(figures[2], abs=2e-6)
        for name in "ABC":
            assert tracker.mass.plausibility(name) == pytest.approx(mass(state).plausibility(name), abs=4e-6)
        if transition == "spread":
            assert lettered(tracker.mass) == pytest.approx(state, abs=2e-6)


def test_without_drift_or_forgetting_it_is_a_running_mean():
    tracker = KalmanFilter(ABC, half_life_ms=None, ignorance=0, drift_per_s=0, conflict_factor=0, variance=1)
    for name in "ABA":
        tracker.predict(10000)
        tracker.update(mass({name: 1}))
    assert lettered(tracker.mass) == pytest.approx({"A": 0.5, "B": 0.25, "ABC": 0.25})


def test_hogarth_einhorn_order_effect():
    assert adjust(adjust(0.5, 0.9, 1, 1), 0.2, 1, 1) == pytest.approx(0.35)
    assert adjust(adjust(0.5, 0.2, 1, 1), 0.9, 1, 1) == pytest.approx(0.7075)
    assert adjust(0.8, -0.5, 1, 1, reference=0) == pytest.approx(0.4)
    assert adjust(0.8, 0.5, 1, 1, reference=0) == pytest.approx(0.9)


@pytest.mark.parametrize(
    "kind, least", [(KalmanFilter, 0.88), (AnchoringFilter, 0.899), (ForwardFilter, 0.899)]
)
def test_the_first_update_keeps_the_evidence(kind, least):
    tracker = kind(ABC)
    tracker.update(mass({"B": 0.9, "ABC": 0.1}))
    assert least < tracker.mass.belief("B") <= 0.9 + 1e-7


@pytest.mark.parametrize("kind, level", [(ForwardFilter, 1), (KalmanFilter, 0.88), (AnchoringFilter, 0.78)])
def test_where_belief_levels_off_under_one_certain_report_a_second(kind, level):
    tracker = kind(ABC)
    for _ in range(60):
        tracker.predict(1000)
        tracker.update(mass({"A": 1}))
    assert tracker.mass.belief("A") == pytest.approx(level, abs=0.005)


@pytest.mark.parametrize("kind, transition", FILTERS)
def test_it_follows_a_change_and_silence_ends_in_ignorance(kind, transition):
    tracker = kind(ABC, transition=transition)
    for name in "A" * 30 + "B" * 4:
        tracker.predict(1000)
        tracker.update(mass({name: 1}))
    assert decide(tracker.mass) == "B"
    for _ in range(110):
        tracker.predict(1000)
    assert tracker.mass.focal() == {ABC.whole: 1.0}
    tracker.update(mass({"C": 1}))
    tracker.predict(0x1FFFFFFF)
    assert tracker.mass.focal() == {ABC.whole: 1.0}


@pytest.mark.parametrize("kind", [KalmanFilter, AnchoringFilter])
def test_a_long_run_keeps_its_shape_and_its_sum(kind):
    frame = Frame([str(i) for i in range(30)])
    tracker = kind(frame)
    for step in range(2000):
        tracker.predict(1000)
        tracker.update(Mass(frame, {str(step // 7 % 30): 0.9, "*": 0.1}))
    assert tracker.mass.sets is frame.simple
    assert sum(tracker.mass.masses) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("kind", [KalmanFilter, AnchoringFilter])
def test_reports_on_ever_new_sets_take_bounded_memory(kind):
    frame = Frame([str(i) for i in range(20)])
    tracker = kind(frame)
    for step in range(200):
        tracker.predict(100)
        tracker.update(Mass(frame, [0.9, 0.1], [(step * 7919 % 500000) * 2 + 1, frame.whole]))
        assert len(tracker.mass.sets) <= 65
    assert decide(tracker.mass) == "0"


@pytest.mark.parametrize("kind", [KalmanFilter, AnchoringFilter])
def test_refusals(kind):
    for dt_ms in (-1, float("nan"), float("inf")):
        with pytest.raises(ValueError, match="dt_ms"):
            kind(ABC).predict(dt_ms)
    with pytest.raises(ValueError, match="half_life_ms"):
        kind(ABC, half_life_ms=0)
    with pytest.raises(ValueError, match="is on Frame"):
        kind(ABC).update(Mass.vacuous(Frame("XYZ")))
    with pytest.raises(EvidenceError, match="the limit is"):
        kind(Frame([str(i) for i in range(19)]), transition="spread")
