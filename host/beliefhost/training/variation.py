"""More examples than were recorded: healthy ones that differ as people and devices do, and broken ones."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from beliefcore.signals import level, motion, shape
from beliefcore.signals.block import MISSING, zeros
from beliefcore.signals.source import Source
from beliefhost.recording.data import Floats, Integers
from beliefhost.samples import int_array
from beliefhost.training import faults
from beliefhost.training.examples import Features, SourceExamples

TILT = np.radians(12)  # how differently a device is worn, on average; now and then it is far more
VIGOUR = 0.12  # how differently people move
BIAS = 0.01  # of an ordinary reading
JITTER = 0.15  # of a feature's spread
# The share of silent columns in a variation. The more columns there are, the more of them can be spared.
DROPOUT_PER_COLUMN, LEAST_DROPOUT, MOST_DROPOUT = 0.012, 0.08, 0.35
OTHER_RATE = 0.25  # the share of variations that are read more or less often than in training


class Variation(Protocol):
    def healthy(self, picks: Integers, rng: np.random.Generator) -> Features:
        """The features of a variation of each picked example."""

    def broken(self, picks: Integers, rng: np.random.Generator) -> Features:
        """The features of each picked example after a fault."""


class MotionVariation:
    """Varies the samples, and lets the core compute their features again."""

    def __init__(self, source: Source, examples: SourceExamples) -> None:
        assert examples.samples is not None
        self._samples = examples.samples
        self._size = faults.ORDINARY_SIZE[source.kind] * source.scales[0]

    def healthy(self, picks: Integers, rng: np.random.Generator) -> Features:
        return _describe(self._vary(picks, rng))

    def broken(self, picks: Integers, rng: np.random.Generator) -> Features:
        parts = zip(faults.FAULTS, np.array_split(picks, len(faults.FAULTS)), strict=True)
        return np.concatenate(
            [_describe(fault(self._vary(part, rng), self._size, rng)) for fault, part in parts]
        )

    def _vary(self, picks: Integers, rng: np.random.Generator) -> Floats:
        x = self._samples[picks].astype(float)
        count = len(x)
        # Another rate or phase blends neighbouring samples.
        x[:, 1:] -= np.diff(x, axis=1) * rng.uniform(-0.15, 0.25, (count, 1, 1))
        mean = x.mean(1, keepdims=True)
        x = (x - mean) * rng.lognormal(0, VIGOUR, (count, 1, 1)) + mean
        x += rng.normal(0, BIAS * self._size, mean.shape)
        return faults.rotate(x, rng.exponential(TILT, count), rng)


def _describe(windows: Floats) -> Features:
    count, steps, _ = windows.shape
    samples = int_array(np.rint(windows).clip(-motion.LIMIT, motion.LIMIT))
    features, size = zeros(count * shape.COUNT), 3 * steps
    for i in range(count):
        shape.describe(samples[i * size : (i + 1) * size], steps, 0, steps, features, i * shape.COUNT)
    return np.array(features, np.int32).reshape(count, shape.COUNT)


class LevelVariation:
    """Varies the features themselves, which are a mean, a range and `heard` for each column."""

    def __init__(self, parts: Sequence[SourceExamples], spreads: Floats) -> None:
        self._columns = np.hstack([part.features for part in parts]).reshape(len(parts[0].features), -1, 3)
        self._spreads = spreads.reshape(-1, 3) * [1, 1, 0]

    def healthy(self, picks: Integers, rng: np.random.Generator) -> Features:
        x = self._columns[picks]
        varied = self._moved(_at_other_rates(x, rng), rng.normal(0, JITTER, x.shape))
        # Any column may fall silent, and that must not count as evidence.
        dropout = np.clip(DROPOUT_PER_COLUMN * x.shape[1], LEAST_DROPOUT, MOST_DROPOUT)
        silent = rng.random(x.shape[:2]) < dropout * rng.gamma(3, 1 / 3, (len(x), 1))
        silent[(silent | (x[:, :, 2] == 0)).all(1)] = False
        varied[silent] = MISSING, MISSING, 0
        return varied.reshape(len(x), -1)

    def broken(self, picks: Integers, rng: np.random.Generator) -> Features:
        x = self._columns[picks]
        far = rng.normal(0, 1, x.shape) * rng.uniform(1.5, 6, (len(x), 1, 1))
        return self._moved(x, far).reshape(len(x), -1)

    def _moved(self, x: Features, spreads: Floats) -> Features:
        moved = np.rint(x + spreads * self._spreads).clip(MISSING + 1, -MISSING)
        return np.where(x == MISSING, MISSING, moved).astype(np.int32)


def _at_other_rates(x: Features, rng: np.random.Generator) -> Features:
    """The range grows with the number of readings. With a single one it is 0, and the mean is noisier."""
    cases = (len(x), 1)
    share = np.where(rng.random(cases) < OTHER_RATE, rng.uniform(-0.7, 1.6, cases).clip(0), 1)
    heard = x[:, :, 2] == 1
    extent = np.exp2(np.where(heard, x[:, :, 1], 0) / 256) - level.RANGE_FLOOR
    mean = x[:, :, 0] + rng.normal(size=heard.shape) * extent / 4 * (1 - share).clip(0)
    log_range = 256 * np.log2(extent.clip(0) * share + level.RANGE_FLOOR)
    return np.where(heard[:, :, None], np.dstack([mean, log_range, heard]).round(), x).astype(np.int32)
