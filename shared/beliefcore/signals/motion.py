"""An accelerometer or a gyro: three axes at any rate, brought to the model's rate in a sliding window."""

from beliefcore import ticks
from beliefcore.fields import require
from beliefcore.signals import shape
from beliefcore.signals.block import first_after, zeros
from beliefcore.viper import const, micropython, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from beliefcore.signals.block import Block
    from beliefcore.signals.source import Source

NAMES = shape.NAMES
LIMIT = const(32767)  # larger values are clipped
MIN_STEPS = const(24)  # half a window must be longer than the longest lag in `shape`
MAX_STEP_MS = const(2000)
BRIDGED_STEPS = const(3)  # a longer hole is cut out, not filled with made-up values
_MISSING = const(-0x200000)  # viper reads only this module's constants without a call
_TICK_MASK = const(0x3FFFFFFF)

# Places in a signal's state.
_STEP_MS = const(0)
_STEPS = const(1)
_HEAD = const(2)  # where in the ring the next step goes
_FILLED = const(3)  # steps in the ring that are recent enough to use
_OPEN_MS = const(4)  # how much of the next step the samples have covered
_LAST_MS = const(5)  # the newest sample's tick, or -1
_LAST = const(6)  # its three values
_SUM = const(9)  # three sums of value times milliseconds over the open step
_STATE_SIZE = const(12)


def check(source: "Source", period_ms: int) -> int:
    """Refuse what the kernels cannot take, and return the number of features."""
    require(len(source.columns) == 3, "columns")
    require(source.steps >= MIN_STEPS, "steps")
    require(source.step_ms <= MAX_STEP_MS, "step_ms")
    return shape.COUNT


@micropython.viper
def _resample(state: ptr32, values: ptr32, ring: ptr32, times: ptr32, i: int, end: int) -> object:
    """Add samples to the ring. Each covers the time since the one before; a step is the mean of its cover.

    Where a step ends between two samples, the value there is interpolated. So faster input is averaged,
    slower input is joined by straight lines, and input at the model's rate passes unchanged.
    """
    step_ms = state[_STEP_MS]
    sharing = 0  # samples left that have the present time stamp
    shared_ms = 0  # and the time left for them to cover
    while i < end:
        if sharing == 0:
            sharing = 1
            while i + sharing < end and times[i + sharing] == times[i]:
                sharing += 1
            shared_ms = (times[i] - state[_LAST_MS]) & _TICK_MASK if state[_LAST_MS] >= 0 else 0
        span_ms = shared_ms if sharing == 1 else shared_ms // sharing
        shared_ms -= span_ms
        sharing -= 1
        at = i * 3
        i += 1
        if values[at] == _MISSING or values[at + 1] == _MISSING or values[at + 2] == _MISSING:
            continue
        if state[_LAST_MS] < 0 or span_ms > step_ms * BRIDGED_STEPS:
            # The hole ages the window, and the sample completes one step.
            filled = state[_FILLED] - span_ms // step_ms
            state[_FILLED] = filled if filled > 0 else 0
            span_ms = step_ms - state[_OPEN_MS]
        state[_LAST_MS] = times[i - 1]
        left_ms = span_ms
        while left_ms > 0:
            part_ms = step_ms - state[_OPEN_MS]
            full = part_ms <= left_ms
            if not full:
                part_ms = left_ms
            left_ms -= part_ms
            head = state[_HEAD]
            axis = 0
            while axis < 3:
                value = values[at + axis]
                if value > LIMIT:
                    value = LIMIT
                elif value < 0 - LIMIT:
                    value = 0 - LIMIT
                if left_ms:
                    value += (state[_LAST + axis] - value) * left_ms // span_ms
                else:
                    state[_LAST + axis] = value
                value = state[_SUM + axis] + value * part_ms
                if full:
                    ring[head * 3 + axis] = value // step_ms
                    value = 0
                state[_SUM + axis] = value
                axis += 1
            if full:
                state[_OPEN_MS] = 0
                state[_HEAD] = head + 1 if head + 1 < state[_STEPS] else 0
                if state[_FILLED] < state[_STEPS]:
                    state[_FILLED] += 1
            else:
                state[_OPEN_MS] += part_ms
    return None


class Signal:
    def __init__(self, source: "Source", steps: int) -> None:
        self._state = zeros(_STATE_SIZE)
        self._state[_STEP_MS] = source.step_ms
        self._state[_STEPS] = steps
        self._ring = zeros(3 * steps)
        self._clear()

    def _clear(self) -> None:
        state = self._state
        for i in range(_HEAD, _STATE_SIZE):
            state[i] = 0
        state[_LAST_MS] = -1

    def take(self, block: "Block", due_ms: int) -> None:
        start = block.start
        block.start = end = first_after(block.times, start, block.end, due_ms)
        _resample(self._state, block.values, self._ring, block.times, start, end)

    def close(self, due_ms: int, features: "array[int]", at: int) -> bool:
        state = self._state
        steps = state[_STEPS]
        missed = ticks.diff(due_ms, state[_LAST_MS]) // state[_STEP_MS]
        if missed >= steps:
            self._clear()
        if state[_LAST_MS] < 0 or 2 * min(state[_FILLED], steps - missed) < steps:
            for i in range(at, at + shape.COUNT):  # under half of the window has samples
                features[i] = _MISSING
            return False
        shape.describe(self._ring, steps, state[_HEAD], state[_FILLED], features, at)
        return True

    def window(self) -> "array[int]":
        """The resampled samples that the features describe, oldest first. Training varies them."""
        split = 3 * self._state[_HEAD]
        return (self._ring[split:] + self._ring[:split])[len(self._ring) - 3 * self._state[_FILLED] :]
