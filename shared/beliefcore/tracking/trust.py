"""How far to trust a group of sources, from how healthy its signal has looked lately."""

_FALL = 0.5  # trust is lost faster
_RISE = 0.25  # than it is regained


class Trust:
    def __init__(self) -> None:
        self.level = 1.0

    def update(self, health: float) -> float:
        self.level += (health - self.level) * (_FALL if health < self.level else _RISE)
        return self.level
