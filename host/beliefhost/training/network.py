"""Fits the network that judges a group of sources, and finds how reliable it is."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from beliefcore.signals.block import zeros
from beliefcore.signals.source import Source
from beliefcore.sources import network as core
from beliefhost.recording.data import Floats, Integers
from beliefhost.samples import int_array
from beliefhost.training.examples import Features, SourceExamples, readings_by_class
from beliefhost.training.quantise import quantise
from beliefhost.training.variation import LevelVariation, MotionVariation, Variation

HEALTHY_DRAWS = 40_000  # whatever was recorded, so that the time to fit does not grow with it
BROKEN_SHARE = 0.18
SPARE_UNITS = 32  # hidden units, besides one per class
WEIGHT_DECAY = 0.3
TRIAL = (0.01, 9)  # learning rate and epochs, without the held-out examples
FINISH = ((0.003, 5), (0.0005, 3))  # and with them
MOST_RELIABLE = 0.9  # so that no source can outvote all others, however sure it is
_SCALING_DRAWS = 4000
_FEATURES_AT_ONCE = 1 << 17  # bounds the memory that varying them takes


def fit(
    sources: Sequence[Source], parts: Sequence[SourceExamples], by_class: Sequence[Integers], seed: int
) -> dict[str, Any] | None:
    """A group's fields, from the indices of its examples in each class; None if they are all alike."""
    seen = np.concatenate(readings_by_class(parts, by_class))
    seen[:, np.isnan(seen).all(0)] = 0
    if not np.nanstd(seen, axis=0).any():
        return None
    rng = np.random.default_rng(seed)
    classes = len(by_class)
    healthy, labels = _draw(by_class, rng)
    variation: Variation
    if parts[0].samples is None:
        variation = LevelVariation(parts, np.nanstd(seen, axis=0))
    else:
        # Scale to the varied windows. If the recorded ones hardly differ in posture, a slight tilt and a
        # sensor upside down would otherwise both be off the scale, and look the same.
        variation = MotionVariation(sources[0], parts[0])
        seen = variation.healthy(rng.choice(healthy, _SCALING_DRAWS), rng).astype(float)
    spreads = np.nanstd(seen, axis=0)
    inputs = np.flatnonzero(spreads)
    fields: dict[str, Any] = {
        "inputs": inputs.tolist(),
        "centres": np.nanmedian(seen[:, inputs], axis=0).astype(int).tolist(),
        "spreads": np.ceil(spreads[inputs]).astype(int).tolist(),
    }

    broken = rng.choice(healthy, round(BROKEN_SHARE * len(healthy)))
    at_once = _FEATURES_AT_ONCE // seen.shape[1]
    x = np.concatenate(
        [
            _standardise(vary(part, rng), fields)
            for vary, picks in ((variation.healthy, healthy), (variation.broken, broken))
            for part in np.array_split(picks, len(picks) // at_once + 1)
        ]
    )
    y = np.r_[labels, np.full(len(broken), classes)]
    held_out = np.isin(np.r_[healthy, broken], np.concatenate([_held_out(found) for found in by_class]))

    net = MLPClassifier(
        (min(SPARE_UNITS + classes, core.MAX_HIDDEN),),
        alpha=WEIGHT_DECAY,
        batch_size=256,
        warm_start=True,
        n_iter_no_change=1000,
        random_state=seed,
    )
    _continue(net, x[~held_out], y[~held_out], *TRIAL)
    check = held_out & (y < classes)
    reliability = (
        _reliability(net.predict_proba(x[check])[:, :-1], y[check]) if check.any() else MOST_RELIABLE
    )
    for stage in FINISH:
        _continue(net, x, y, *stage)
    return {"reliability": reliability} | fields | {"layers": quantise(net.coefs_, net.intercepts_, x)}


def _draw(by_class: Sequence[Integers], rng: np.random.Generator) -> tuple[Integers, Integers]:
    """Examples and their classes. Classes are equally frequent, as a prior would count once per source."""
    each = HEALTHY_DRAWS // len(by_class)
    heard = np.concatenate([rng.choice(found, each) for found in by_class if len(found)])
    # A class in which the group was never heard borrows from all others: the group is no evidence against it.
    picks = np.concatenate([rng.choice(found if len(found) else heard, each) for found in by_class])
    return picks, np.arange(len(by_class)).repeat(each)


def _held_out(examples: Integers) -> Integers:
    """A quarter of a class, in two unbroken runs, since neighbouring windows are nearly the same."""
    runs = np.array_split(examples, 8)
    return np.concatenate([runs[3], runs[7]])


def _continue(net: MLPClassifier, x: Floats, y: Integers, rate: float, epochs: int) -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", ConvergenceWarning)  # the number of epochs is fixed on purpose
        net.set_params(learning_rate_init=rate, max_iter=epochs).fit(x, y)
    if any("interrupted" in str(warning.message) for warning in caught):
        raise KeyboardInterrupt  # scikit-learn swallows Ctrl-C, and would leave a half-fitted model


def _reliability(scores: Floats, labels: Integers) -> float:
    """The discount under which the network best predicts examples that it has not seen.

    A network that has only learnt noise by heart gets almost 0.
    """
    classes = scores.shape[1]
    right = scores[np.arange(len(labels)), labels] / np.maximum(scores.sum(1), 1e-30)

    def surprise(reliability: float) -> float:
        rest = 1 - reliability
        return float(-np.log((reliability * right + rest) / (reliability + classes * rest)).mean())

    return round(float(minimize_scalar(surprise, bounds=(0.05, MOST_RELIABLE), method="bounded").x), 2)


def _standardise(features: Features, fields: dict[str, Any]) -> Floats:
    """The network's inputs as the core computes them, in units of one spread."""
    inputs, centres, spreads = (int_array(fields[key]) for key in ("inputs", "centres", "spreads"))
    row_out, out = zeros(len(inputs)), zeros(0)
    rows, width = int_array(features), features.shape[1]
    for start in range(0, len(rows), width):
        core.standardise(rows[start : start + width], inputs, centres, spreads, len(inputs), row_out)
        out.extend(row_out)
    return np.array(out, np.float32).reshape(-1, len(inputs)) / core.INPUT_UNIT
