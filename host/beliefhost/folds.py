"""Which rows are tested together in a cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from beliefhost.recording.data import Integers, Recording
from beliefhost.truth import labels_of


@dataclass(frozen=True)
class Folds:
    count: int
    by_subject: bool
    of_rows: list[Integers]  # for each recording, each row's fold


def assign_folds(recordings: Sequence[Recording], most: int) -> Folds:
    """Keep each subject in one fold. Without two labelled subjects, cut each class into consecutive parts."""
    labels = np.concatenate([labels_of(recording) for recording in recordings])
    subjects = np.concatenate(
        [np.full(len(r), "", object) if r.subjects is None else r.subjects for r in recordings]
    )
    names = sorted(set(subjects[labels != ""]))  # the unnamed may all be one person, so they stay together
    by_subject = len(names) > 1
    if by_subject:
        most = min(most, len(names))
        folds = pd.Index(names).get_indexer(subjects) % most
    else:
        classes = pd.Series(labels).groupby(labels)
        folds = (classes.cumcount() * most // classes.transform("size")).to_numpy()
    return Folds(most, by_subject, np.split(folds, np.cumsum([len(r) for r in recordings])[:-1]))
