"""The range classifier on Fisher's Iris and on the UCI Wi-Fi rooms."""

import json
import math

import pandas as pd
import pytest
from sklearn.datasets import load_iris

from beliefcore import Frame, RangeClassifier, as_dict

IRIS_ROWS = load_iris().data
IRIS_LABELS = ["ABC"[i] for i in load_iris().target]


def correct_in_ten_folds(rows, labels, **options):
    frame, correct = Frame(sorted(set(labels))), 0
    for fold in range(10):
        kept = [i for i in range(len(rows)) if i % 10 != fold]
        ranges = RangeClassifier.fit(frame, rows[kept], [labels[i] for i in kept], **options)
        correct += sum(ranges.classify(rows[i]) == labels[i] for i in range(fold, len(rows), 10))
    return correct


def test_iris_model():
    fitted = RangeClassifier.fit(Frame("ABC"), IRIS_ROWS, IRIS_LABELS)
    ranges = RangeClassifier(fitted.frame, **json.loads(json.dumps(fitted.state())))
    assert ranges.lows == [[4.3, 2.3, 1.0, 0.1], [4.9, 2.0, 3.0, 1.0], [4.9, 2.2, 4.5, 1.4]]
    assert ranges.highs == [[5.8, 4.4, 1.9, 0.6], [7.0, 3.4, 5.1, 1.8], [7.9, 3.8, 6.9, 2.5]]
    for classes, fsv in (
        ([1, 2], [0.495181, 0.304128, 0.314133, 0.127864]),
        ([0, 1, 2], [0.139717, 0.088011, 0.025513, 0.007509]),
    ):
        assert [math.exp(ranges.log_fsv(classes, j)[0]) for j in range(4)] == pytest.approx(fsv, abs=1e-6)
    assert as_dict(ranges.combine([5.1, 3.5, 1.4, 0.2])) == pytest.approx(
        {"A": 0.99, ("A", "C"): 0.009, "*": 0.001}
    )
    for row, both, predicted in (
        ([6.9, 3.1, 4.9, 1.5], 0.999, "B"),
        ([5.9, 3.2, 4.8, 1.8], 0.999, "C"),
        ([4.9, 2.5, 4.5, 1.7], 0.99, "C"),
    ):
        assert as_dict(ranges.combine(row)) == pytest.approx({("B", "C"): both, "*": 1 - both})
        assert ranges.classify(row) == predicted
    assert [i for i, row in enumerate(IRIS_ROWS) if ranges.classify(row) != IRIS_LABELS[i]] == [
        70,
        77,
        119,
        133,
    ]


def test_scale_free_ignores_units():
    def decisions(rows):
        ranges = RangeClassifier.fit(Frame("ABC"), rows, IRIS_LABELS, scale_free=True)
        return [ranges.classify(row) for row in rows]

    assert decisions(IRIS_ROWS * [1 / 1024, 1, 1, 1024]) == decisions(IRIS_ROWS)


@pytest.mark.parametrize(("closed", "expected"), [(True, 142), (False, 144)])
def test_iris_accuracy(closed, expected):
    assert correct_in_ten_folds(IRIS_ROWS, IRIS_LABELS, closed=closed) == expected


@pytest.mark.parametrize(("closed", "expected"), [(True, 1917), (False, 1928)])
def test_wifi_accuracy(real_data, closed, expected):
    table = pd.read_csv(real_data / "wifi" / "wifi.csv.gz")
    labels = list(table.pop("label"))
    assert (correct_in_ten_folds(table.to_numpy(), labels, closed=closed), len(labels)) == (expected, 2000)
