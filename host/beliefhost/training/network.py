"""Fits the network that judges a group of sources, and turns it into the core's integers."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from beliefcore.signals.block import MISSING, zeros
from beliefcore.signals.source import Source
from beliefcore.sources import network as core
from beliefhost.feed import int_array
from beliefhost.recording.data import Floats, Integers
from beliefhost.training.examples import Features, SourceExamples
from beliefhost.training.variation import LevelVariation, MotionVariation, Variation

HIDDEN_UNITS = 48
HEALTHY_DRAWS = 40_000
BROKEN_SHARE = 0.3
ALPHA = 0.05
STAGES = ((0.01, 8), (0.003, 5), (0.0005, 3))  # learning rate and epochs
RELIABILITY = 0.9


def fit(
    sources: Sequence[Source],
    parts: Sequence[SourceExamples],
    by_class: Sequence[Integers],
    rng: np.random.Generator,
) -> dict[str, Any] | None:
    """A group's fields, from the indices of its examples in each class; None if they are all alike."""
    seen = np.hstack([part.features[np.concatenate(by_class)] for part in parts])
    known = np.ma.masked_equal(seen, MISSING)
    centres = np.ma.median(known, axis=0).filled(0).round()
    spreads = np.ma.std(known, axis=0).filled(0)
    inputs = np.flatnonzero(spreads)
    if not len(inputs):
        return None
    variation: Variation = (
        LevelVariation(parts, spreads) if parts[0].samples is None else MotionVariation(sources[0], parts[0])
    )
    fields = {
        "reliability": RELIABILITY,
        "inputs": inputs.tolist(),
        "centres": centres[inputs].astype(int).tolist(),
        "spreads": np.ceil(spreads[inputs]).astype(int).tolist(),
    }

    # Classes are drawn equally often: a prior would be counted once per source. A class that this group
    # never heard gets examples of the others, so that the group is no evidence against it.
    classes = len(by_class)
    each = HEALTHY_DRAWS // classes
    heard = np.concatenate([rng.choice(found, each) for found in by_class if len(found)])
    picks = np.concatenate([rng.choice(found if len(found) else heard, each) for found in by_class])
    broken = rng.choice(heard, round(BROKEN_SHARE * len(picks)))
    x = _standardise(np.concatenate([variation.healthy(picks, rng), variation.broken(broken, rng)]), fields)
    y = np.r_[np.arange(classes).repeat(each), np.full(len(broken), classes)]

    net = MLPClassifier(
        (HIDDEN_UNITS,),
        alpha=ALPHA,
        batch_size=256,
        warm_start=True,
        n_iter_no_change=1000,
        random_state=int(rng.integers(1 << 31)),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the number of epochs is fixed on purpose
        for rate, epochs in STAGES:
            net.set_params(learning_rate_init=rate, max_iter=epochs).fit(x, y)
    return fields | {"layers": quantise(net.coefs_, net.intercepts_, x)}


def _standardise(features: Features, fields: dict[str, Any]) -> Floats:
    """The network's inputs as the core computes them, in units of one spread."""
    scaling = [int_array(fields[key]) for key in ("inputs", "centres", "spreads")]
    count, width = len(scaling[0]), features.shape[1]
    rows, row_out, out = int_array(features), zeros(count), zeros(0)
    for start in range(0, len(rows), width):
        core.standardise(rows[start : start + width], *scaling, count, row_out)
        out.extend(row_out)
    return np.array(out, np.float32).reshape(-1, count) / core.INPUT_UNIT


def quantise(weights: Sequence[Floats], biases: Sequence[Floats], x: Floats) -> list[dict[str, Any]]:
    """The two layers in 8-bit weights, scaled so that no hidden unit comes near its limit on the inputs `x`."""
    first, second = (np.asarray(w, float) for w in weights)
    # A rectified unit can be scaled freely, so each gets the whole range of a byte. Units that have decayed to
    # nothing are not blown up.
    reach = np.abs(first).max(0)
    unit_scale = 127 / np.maximum(reach, max(reach.max() / 16, 1e-6))
    sum_scale = unit_scale * core.INPUT_UNIT
    largest = ((x @ weights[0] + biases[0]) * sum_scale).max()
    divisor = max(1, int(np.ceil(2 * largest / core.HIDDEN_LIMIT)))
    hidden = _layer(first * unit_scale, biases[0] * sum_scale, divisor)

    logit_scale = core.LOGIT_UNIT / np.log(2)
    second = second * logit_scale * (divisor / sum_scale)[:, None]
    divisor = int(np.clip(127 / max(np.abs(second).max(), 1e-9), 1, 1 << 14))
    return [hidden, _layer(second * divisor, biases[1] * logit_scale * divisor, divisor)]


def _layer(weights: Floats, biases: Floats, divisor: int) -> dict[str, Any]:
    return {
        "divisor": divisor,
        "biases": np.rint(biases + divisor // 2).clip(-core.BIAS_LIMIT, core.BIAS_LIMIT).astype(int).tolist(),
        "weights": (np.rint(weights.T).clip(-127, 127) + core.WEIGHT_ZERO).astype(int).ravel().tolist(),
    }
