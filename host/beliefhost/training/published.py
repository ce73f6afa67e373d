"""Fits the published classifiers, which keep a few statistics per class of the most telling features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from beliefcore.evidence.frame import Frame
from beliefcore.evidence.summary import class_statistics
from beliefcore.signals.source import Source
from beliefcore.sources.published import MAX_INPUTS
from beliefhost.recording.data import Integers
from beliefhost.selection import select_features
from beliefhost.training.examples import SourceExamples, readings_by_class

RELIABILITY = 0.9  # the share that the range classifier gives each feature


def fit_ranges(
    sources: Sequence[Source], parts: Sequence[SourceExamples], by_class: Sequence[Integers], seed: int
) -> dict[str, Any] | None:
    tables = readings_by_class(parts, by_class)
    rows = np.concatenate(tables)
    varying = np.flatnonzero(np.fmax.reduce(rows) > np.fmin.reduce(rows))
    if not len(varying):
        return None
    labels = [str(i) for i, table in enumerate(tables) for _ in table]
    inputs = varying[select_features(rows[:, varying], labels, count=MAX_INPUTS)]
    statistics = class_statistics(Frame(map(str, range(len(tables)))), rows[:, inputs].tolist(), labels)
    # Whole numbers are the same in single precision. A count of 0 marks a class without readings.
    whole = {
        key: [[round(value or 0) for value in row] for row in table] for key, table in statistics.items()
    }
    return {"reliability": RELIABILITY, "inputs": inputs.tolist()} | whole


def fit_nearest(
    sources: Sequence[Source], parts: Sequence[SourceExamples], by_class: Sequence[Integers], seed: int
) -> dict[str, Any] | None:
    fields = fit_ranges(sources, parts, by_class, seed)
    if fields is None:
        return None
    means = np.where(fields["counts"], np.array(fields["means"], object), np.array(None)).tolist()
    return {"reliability": RELIABILITY, "inputs": fields["inputs"], "means": means}
