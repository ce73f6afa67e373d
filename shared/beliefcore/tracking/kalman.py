"""The Kalman belief filter, after Farmer (2019). The equations are our reconstruction (docs/methods.md)."""

from beliefcore.evidence.averaging import mixture
from beliefcore.evidence.dempster import conflict
from beliefcore.evidence.focal import common_frame
from beliefcore.evidence.mass import Mass
from beliefcore.tracking.forgetting import Forgetting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from beliefcore.evidence.frame import Frame


class KalmanFilter:
    """Moves `mass` towards each report by a gain that grows with silence and with conflict.

    `ignorance` is the share of a report that goes to the whole frame, and `noise` is a report's variance.
    The state's variance starts at `variance`, which is high so that the first report is kept almost whole.
    It grows by `drift_per_s` each second, and by `conflict_factor` times the conflict with each report.
    With the defaults, one report a second has a gain of a half, which keeps up with the forgetting.
    """

    def __init__(
        self,
        frame: "Frame",
        *,
        half_life_ms: "float | None" = 5000,
        transition: str = "direct",
        ignorance: float = 0.01,
        noise: float = 1.0,
        drift_per_s: float = 0.5,
        conflict_factor: float = 1.0,
        variance: float = 100.0,
    ) -> None:
        if not (0.0 <= ignorance <= 1.0 and noise > 0.0):
            raise ValueError("ignorance is from 0 to 1, and noise is above 0")
        for value in (noise, drift_per_s, conflict_factor, variance):
            if not (value >= 0.0 and value - value == 0.0):
                raise ValueError("noise, drift_per_s, conflict_factor and variance are finite, and 0 or more")
        self.forgetting = Forgetting(frame, half_life_ms, transition)
        self.ignorance = ignorance
        self.noise = noise
        self.drift_per_s = drift_per_s
        self.conflict_factor = conflict_factor
        self.variance = variance
        self.mass = Mass.vacuous(frame)
        self.conflict = self.gain = 0.0  # of the latest update

    def predict(self, dt_ms: float) -> None:
        """Let time pass. For a missing report, call only this."""
        self.mass = self.forgetting.fade(self.mass, dt_ms)
        self.variance += self.drift_per_s * dt_ms / 1000

    def update(self, mass: Mass) -> None:
        """Take in a report."""
        common_frame([self.mass, mass])
        both = [self.mass, mass.discount(rate=self.ignorance)]
        self.conflict = conflict(both)
        variance = self.variance + self.conflict_factor * self.conflict
        self.gain = gain = variance / (variance + self.noise)
        self.variance = gain * self.noise  # (1 - gain) variance, without the cancellation
        self.mass = self.forgetting.bounded(mixture(both, [1.0 - gain, gain]))
