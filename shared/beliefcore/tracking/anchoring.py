"""Anchoring and adjustment (Hogarth and Einhorn 1992): a strong belief has more to lose."""

from beliefcore.evidence.focal import all_simple, common_frame, normalised, pack
from beliefcore.evidence.mass import Mass
from beliefcore.tracking.forgetting import Forgetting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from beliefcore.evidence.frame import Frame


def adjust(
    anchor: float, evidence: float, alpha: float, beta: float, reference: "float | None" = None
) -> float:
    """S + w (s - R), where w is alpha S if s <= R and beta (1 - S) if not.

    R is S itself (estimation mode), or `reference`: 0 gives evaluation mode, for evidence from -1 to 1.
    """
    step = evidence - (anchor if reference is None else reference)
    return anchor + step * (alpha * anchor if step <= 0.0 else beta * (1.0 - anchor))


class AnchoringFilter:
    """Adjusts each set's mass in estimation mode, then normalises. That use on masses is our own.

    `alpha` is the sensitivity to evidence against a set, and `beta` to evidence for it.
    At 1, a first report is kept whole.
    """

    def __init__(
        self,
        frame: "Frame",
        *,
        half_life_ms: "float | None" = 5000,
        transition: str = "direct",
        alpha: float = 1.0,
        beta: float = 1.0,
    ) -> None:
        if not (0.0 <= alpha <= 1.0 and 0.0 < beta <= 1.0):
            raise ValueError("alpha is from 0 to 1, and beta is above 0 and at most 1")
        self.forgetting = Forgetting(frame, half_life_ms, transition)
        self.alpha = alpha
        self.beta = beta
        self.mass = Mass.vacuous(frame)

    def predict(self, dt_ms: float) -> None:
        """Let time pass. For a missing report, call only this."""
        self.mass = self.forgetting.fade(self.mass, dt_ms)

    def update(self, mass: Mass) -> None:
        """Take in a report."""
        both = [self.mass, mass]
        frame = common_frame(both)
        if all_simple(both):
            self.mass = Mass.simple(frame, self._adjusted(self.mass.masses, mass.masses))
            return
        old, new = self.mass.focal(), mass.focal()
        sets = list(set(old) | set(new))
        values = self._adjusted([old.get(s, 0.0) for s in sets], [new.get(s, 0.0) for s in sets])
        self.mass = self.forgetting.bounded(pack(frame, dict(zip(sets, values))))

    def _adjusted(self, old: list[float], new: list[float]) -> list[float]:
        return normalised([max(0.0, adjust(old[i], new[i], self.alpha, self.beta)) for i in range(len(old))])
