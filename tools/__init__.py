"""What developers use and users do not install: MicroPython builds, the emulated Pico, checks."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / ".build"
BOARD_PACKAGES = (ROOT / "shared" / "beliefcore", ROOT / "firmware" / "beliefnode")


class Unavailable(Exception):
    """A tool that this machine cannot have as it stands. The message says how to get it."""
