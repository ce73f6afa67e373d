"""The default judge of a source: a small integer network.

It has one output per class, and one more for "this is no healthy signal", which lowers the trust in it.
"""

from beliefcore.evidence.mass import Mass
from beliefcore.fields import field, integers, items, number, require
from beliefcore.signals.block import zeros
from beliefcore.viper import const, micropython, ptr8, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from beliefcore.evidence.frame import Frame
    from beliefcore.fields import Fields

# With these limits no sum passes 2^31.
INPUT_UNIT = const(256)  # one spread
INPUT_LIMIT = const(1024)
HIDDEN_LIMIT = const(16383)
MAX_HIDDEN = const(128)
BIAS_LIMIT = const(1 << 29)
WEIGHT_ZERO = const(128)  # weights are stored as unsigned bytes
LOGIT_UNIT = const(256)  # a factor of two in odds
_LOGIT_LIMIT = const(1 << 20)
_FEATURE_LIMIT = const(1 << 21)
_MISSING = const(-0x200000)  # viper reads only this module's constants without a call


@micropython.viper
def standardise(
    features: ptr32, inputs: ptr32, centres: ptr32, spreads: ptr32, count: int, out: ptr32
) -> object:
    """Pick and scale the network's inputs. A missing feature becomes 0, and so adds nothing to any sum."""
    i = 0
    while i < count:
        value = features[inputs[i]]
        value = 0 if value == _MISSING else (value - centres[i]) * INPUT_UNIT // spreads[i]
        size = value if value > 0 else 0 - value
        if size > 2 * INPUT_UNIT:  # squeeze the tails, so that outliers keep their order
            size = 2 * INPUT_UNIT + ((size - 2 * INPUT_UNIT) >> 2)
            if size > INPUT_LIMIT:
                size = INPUT_LIMIT
        out[i] = size if value > 0 else 0 - size
        i += 1
    return None


@micropython.viper
def _dense(weights: ptr8, x: ptr32, layout: ptr32, biases: ptr32, out: ptr32) -> object:
    """One layer. `layout` holds the numbers of inputs and outputs, the divisor, and the output's limits."""
    inputs = layout[0]
    offset = 0
    i = 0
    while i < inputs:
        offset += x[i] * WEIGHT_ZERO
        i += 1
    row = 0
    unit = 0
    while unit < layout[1]:
        total = 0 - offset
        i = 0
        while i < inputs - 3:  # four at a time, as the loop costs more than a product
            at = row + i
            total += (
                weights[at] * x[i]
                + weights[at + 1] * x[i + 1]
                + weights[at + 2] * x[i + 2]
                + weights[at + 3] * x[i + 3]
            )
            i += 4
        while i < inputs:
            total += weights[row + i] * x[i]
            i += 1
        total = (total + biases[unit]) // layout[2]
        if total < layout[3]:
            total = layout[3]
        elif total > layout[4]:
            total = layout[4]
        out[unit] = total
        row += inputs
        unit += 1
    return None


@micropython.viper
def _odds(values: ptr32, count: int) -> int:
    """Turn logits into odds in place, the largest 2^20, and return their sum."""
    top = values[0]
    i = 1
    while i < count:
        if values[i] > top:
            top = values[i]
        i += 1
    total = 0
    i = 0
    while i < count:
        below = top - values[i]
        fraction = below & 255
        odds = (1 << 20) - fraction * (2750 - ((fraction * 702) >> 8))  # 2^-x as a parabola, within 0.4%
        values[i] = odds >> (below >> 8) if below < 21 * LOGIT_UNIT else 0
        total += values[i]
        i += 1
    return total


@micropython.viper
def _take_floor(odds: ptr32, count: int) -> int:
    """Take away and return what every class has. It favours none of them, so it is ignorance."""
    floor = int(odds[0])
    i = 1
    while i < count:
        if odds[i] < floor:
            floor = odds[i]
        i += 1
    i = 0
    while i < count:
        odds[i] -= floor
        i += 1
    return floor


class _Layer:
    def __init__(self, fields: "Fields", inputs: int, outputs: int, low: int, high: int) -> None:
        weights = field(fields, "weights", (list, bytearray))
        if isinstance(weights, list):  # the compact form has bytes already
            weights = bytearray(list(integers(fields, "weights", inputs * outputs, 0, 255)))
        require(len(weights) == inputs * outputs, "weights")
        self._weights = weights
        self._biases = integers(fields, "biases", outputs, -BIAS_LIMIT, BIAS_LIMIT)
        self._layout = zeros(0)
        for value in (inputs, outputs, number(fields, "divisor", 1, BIAS_LIMIT), low, high):
            self._layout.append(value)
        self._out = zeros(outputs)

    def apply(self, x: "array[int]") -> "array[int]":
        _dense(self._weights, x, self._layout, self._biases, self._out)
        return self._out


class Judge:
    def __init__(self, fields: "Fields", frame: "Frame", inputs: "array[int]") -> None:
        count = len(inputs)
        self._frame = frame
        self._inputs = inputs
        self._centres = integers(fields, "centres", count, -_FEATURE_LIMIT, _FEATURE_LIMIT)
        self._spreads = integers(fields, "spreads", count, 1, _FEATURE_LIMIT)
        self._x = zeros(count)
        hidden, output = items(fields, "layers", dict, 2, 2)
        units = len(items(hidden, "biases", int, 1, MAX_HIDDEN))
        self._hidden = _Layer(hidden, count, units, 0, HIDDEN_LIMIT)
        self._output = _Layer(output, units, frame.size + 1, -_LOGIT_LIMIT, _LOGIT_LIMIT)

    def judge(self, features: "array[int]") -> "tuple[Mass, float]":
        """What the features say if the signal is healthy, and the probability that it is."""
        n = self._frame.size
        standardise(features, self._inputs, self._centres, self._spreads, len(self._x), self._x)
        odds = self._output.apply(self._hidden.apply(self._x))
        total = _odds(odds, n + 1)
        healthy = total - odds[n]
        odds[n] = floor = _take_floor(odds, n) + 1
        scale = 1 / (healthy - (n - 1) * (floor - 1) + 1)
        return Mass.simple(self._frame, [value * scale for value in odds]), healthy / total
