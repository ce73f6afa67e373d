"""Notices motion data that has no unit in its header and is plainly not in ours.

A faulty sensor must still be read. So the evidence is taken from the whole file, and counts only readings
that move as a working sensor's do: stuck, zero, saturated and merely noisy ones prove nothing.
"""

import logging
from collections.abc import Iterable, Mapping

import numpy as np

from beliefhost.errors import InputError
from beliefhost.recording.data import Floats
from beliefhost.recording.names import AXES, MOTION, UNITS, Column

log = logging.getLogger(__name__)

_MIN_READINGS, _MAX_READINGS = 25, 4096
_FASTEST_GYRO = 40  # rad/s; common gyros end at 35 (2000 deg/s)
_STRONGEST_ACC = 200  # m/s2; common accelerometers end at 157 (16 g)


class _Sample:
    """A bounded, even sample of one sensor's readings, each beside the one before it."""

    def __init__(self) -> None:
        self._pairs = np.empty((0, 2, 3))
        self._last = np.empty((0, 3))
        self._seen, self._stride = 0, 1

    def add(self, axes: list[Floats]) -> None:
        readings = np.column_stack(axes)
        whole = ~np.isnan(axes[0] + axes[1] + axes[2])
        readings = np.concatenate([self._last, readings if whole.all() else readings[whole]])
        picked = np.arange(-self._seen % self._stride, len(readings) - 1, self._stride)
        self._pairs = np.concatenate([self._pairs, readings[np.column_stack([picked, picked + 1])]])
        self._seen += max(len(readings) - 1, 0)
        self._last = readings[-1:].copy()
        while len(self._pairs) > _MAX_READINGS:
            self._pairs, self._stride = self._pairs[::2], self._stride * 2

    def lively(self) -> Floats:
        """The pairs whose largest axis changed."""
        peaks = np.abs(self._pairs).max(axis=2)
        pairs: Floats = self._pairs[peaks[:, 0] != peaks[:, 1]]
        return np.clip(pairs, -1e9, 1e9)


def _acc_unit(pairs: Floats) -> str | None:
    readings = pairs[:, 1]
    low, middle, high, top = np.quantile(np.linalg.norm(readings, axis=1), [0.1, 0.5, 0.9, 0.99])
    if np.linalg.norm(readings.mean(axis=0)) < 0.2 * middle:
        return None  # no gravity to measure by
    for unit, one_g in (("g", 1), ("mg", 1000)):
        if low < 1.08 * one_g and high > 0.92 * one_g and 0.8 < middle / one_g < 1.8 and top < 8 * one_g:
            return unit
    return "raw counts" if low > _STRONGEST_ACC else None


def _gyro_unit(pairs: Floats) -> str | None:
    before, after = (pairs - np.median(pairs[:, 1], axis=0)).transpose(1, 0, 2)
    fast = np.abs(after).max(axis=1) > _FASTEST_GYRO
    # Real turning carries on from one reading to the next; noise and spikes do not.
    smooth = (before[fast] * after[fast]).sum() > 0.5 * (after[fast] ** 2).sum()
    return "deg/s" if fast.mean() > 0.01 and fast.sum() >= 10 and smooth else None


class UnitCheck:
    def __init__(self, path: str, columns: Iterable[Column]) -> None:
        self._path = path
        self._columns = {column.name: column for column in columns if column.kind in MOTION}
        self._samples = {
            source: _Sample()
            for source in dict.fromkeys(name[:-2] for name in self._columns)
            if all(f"{source}_{a}" in self._columns and not self._columns[f"{source}_{a}"].unit for a in AXES)
        }

    def add(self, values: Mapping[str, Floats]) -> None:
        for source, sample in self._samples.items():
            sample.add([values[f"{source}_{axis}"] for axis in AXES])

    def finish(self) -> None:
        """Refuse if most sensors of a kind look wrong. One among several may just have the wrong gain."""
        for kind, guess in (("acc", _acc_unit), ("gyro", _gyro_unit)):
            lively = {source: s.lively() for source, s in self._samples.items() if source.endswith(kind)}
            units = {source: guess(pairs) for source, pairs in lively.items() if len(pairs) >= _MIN_READINGS}
            wrong = {source: unit for source, unit in units.items() if unit}
            if not wrong:
                continue
            source, unit = next(iter(wrong.items()))
            ours = next(iter(UNITS[kind]))
            options = " ".join(f'--column "{name}={name} ({unit})"' for name in wrong)
            cure = f"give the unit in the header or with {options}" if unit in UNITS[kind] else "convert it"
            cause = (
                f"{source} looks like {unit}, not {ours}; {cure}, or write ({ours}) if the sensor is at fault"
            )
            error = InputError(cause, self._path, column=self._columns[f"{source}_x"].header)
            if 2 * len(wrong) > len(units):
                raise error
            log.warning("%s", error)
