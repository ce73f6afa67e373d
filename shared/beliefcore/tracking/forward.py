"""The default filter: forget a little, then combine with the new evidence by Dempster's rule.

Weak evidence adds up over several seconds, while strong evidence overturns the past at once.
"""

from beliefcore.evidence.dempster import dempster
from beliefcore.evidence.mass import Mass, TotalConflict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from beliefcore.evidence.frame import Frame


class ForwardFilter:
    def __init__(self, frame: "Frame", half_life_ms: int = 5000) -> None:
        if not half_life_ms > 0:
            raise ValueError("half_life_ms must be positive")
        self.mass = Mass.vacuous(frame)
        self._half_life_ms = half_life_ms

    def predict(self, dt_ms: int) -> None:
        """Let time pass: committed mass flows to the whole frame."""
        if dt_ms < 0:
            raise ValueError("time cannot run backwards")
        self.mass = self.mass.discount(reliability=0.5 ** (dt_ms / self._half_life_ms))

    def update(self, mass: Mass) -> None:
        try:
            self.mass = dempster([self.mass, mass])
        except TotalConflict:  # the world has changed
            self.mass = mass
