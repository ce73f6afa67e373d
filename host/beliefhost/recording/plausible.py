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

_RUN, _MAX_RUNS = 25, 1024
_FASTEST_GYRO = 50  # rad/s; common gyros end at 35 (2000 deg/s)
_STRONGEST_ACC = 200  # m/s2; common accelerometers end at 157 (16 g)


class _Sample:
    """A bounded, even sample of one sensor's readings, in runs shaped (run, reading, axis)."""

    def __init__(self) -> None:
        self._runs = np.empty((0, _RUN, 3))
        self._rest = np.empty((0, 3))
        self._seen, self._stride = 0, 1

    def add(self, axes: list[Floats]) -> None:
        readings = np.column_stack(axes)
        gaps = np.isnan(axes[0]) | np.isnan(axes[1]) | np.isnan(axes[2])
        readings = np.concatenate([self._rest, readings[~gaps] if gaps.any() else readings])
        count = len(readings) // _RUN
        runs, self._rest = readings[: count * _RUN].reshape(count, _RUN, 3), readings[count * _RUN :]
        self._runs = np.concatenate([self._runs, runs[-self._seen % self._stride :: self._stride]])
        self._seen += count
        while len(self._runs) > _MAX_RUNS:
            self._runs, self._stride = self._runs[::2], self._stride * 2

    def lively(self) -> Floats:
        """The runs that are neither stuck nor held at the end of the range."""
        runs = np.clip(self._runs, -1e9, 1e9)
        peaks = np.abs(runs).max(axis=2)
        saturated = (peaks == peaks.max(initial=0)).mean(axis=1) > 0.5
        lively: Floats = runs[np.ptp(runs, axis=1).any(axis=1) & ~saturated]
        return lively


def _acc_unit(runs: Floats) -> str | None:
    gravity = np.linalg.norm(runs.mean(axis=1), axis=1)  # movement and noise cancel out in a run's mean
    middle = np.median(gravity)
    if middle < 0.5 * np.median(np.linalg.norm(runs, axis=2)):
        return None  # no gravity to measure by
    for unit, one_g in (("g", 1), ("mg", 1000)):
        near = (gravity > 0.8 * one_g) & (gravity < 1.12 * one_g)
        if near.mean() > 0.15 and 0.6 < middle / one_g < 1.6 and np.quantile(gravity, 0.98) < 6 * one_g:
            return unit
    return "raw counts" if np.quantile(gravity, 0.1) > _STRONGEST_ACC else None


def _gyro_unit(runs: Floats) -> str | None:
    turning = runs - np.median(runs, axis=(0, 1))
    before, after = turning[:, :-1], turning[:, 1:]
    fast = np.minimum(np.abs(after), np.abs(runs[:, 1:])).max(axis=2) > _FASTEST_GYRO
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
            units = {source: guess(runs) for source, runs in lively.items() if len(runs)}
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
