"""How far to trust a group of sources, from how healthy its signal has looked lately."""

_PACE = 0.4  # the newest window's share: one odd window is forgiven, three are not


class Trust:
    """With `remember` off, each window is judged alone."""

    def __init__(self, remember: bool) -> None:
        self._remember = remember
        self._health = 1.0

    def update(self, health: float) -> float:
        """The trust, from 0 to 1, after a window that is healthy with this probability."""
        if self._remember:
            self._health += (health - self._health) * _PACE
            health = self._health
        # Some faults look like healthy signals, so no signal is ever certain. The S-curve forgives that.
        return health * health * (3 - 2 * health)
