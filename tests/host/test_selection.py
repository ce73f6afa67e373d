import numpy as np
import pytest

from beliefhost.selection import class_correlations, select_features


def test_for_two_classes_it_is_pearsons_r():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=200)
    rows = rng.normal(size=(200, 3)) + np.outer(labels, [0, -1, 3])
    expected = [abs(np.corrcoef(column, labels)[0, 1]) for column in rows.T]
    assert class_correlations(rows, labels) == pytest.approx(expected)


def test_a_feature_that_marks_the_middle_class_is_found():
    rows = [
        [0, 0.1, None, 1],
        [0, 0.1, None, 2],
        [5, 0.1, None, 2],
        [None, 0.1, None, 1],
        [0, 0.1, None, 1],
        [0, 0.1, None, 2],
    ]
    assert class_correlations(rows, "aabbcc") == pytest.approx([1, 0, 0, 0])


def test_selection():
    rng = np.random.default_rng(1)
    labels = rng.integers(3, size=500)
    rows = rng.normal(size=(500, 4)) + np.outer(labels, [1, 0, 4, 2])
    assert select_features(rows, labels) == [0, 2, 3]
    assert select_features(rows, labels, count=2) == [2, 3]
    assert select_features(rows, labels, threshold=1) == [2]
    with pytest.raises(ValueError, match="one label per row"):
        select_features(rows, labels[1:])
