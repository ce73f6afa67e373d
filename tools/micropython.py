"""Runs scripts on the 32-bit MicroPython, with the core and the firmware on its path.

`python -m tools.micropython FILE` runs a script, or the tests in it if it is named test_*.py.
"""

import linecache
import os
import re
import subprocess
import sys
from pathlib import Path

from tools import BOARD_PACKAGES, ROOT, Unavailable, builds

PORTABLE_RUNNER = ROOT / "tools" / "portable" / "run.py"
DEFAULT_HEAP = "16M"


class ScriptFailed(AssertionError):
    """A script ended with an error. The message is its output, with the source lines of each traceback."""


class MicroPython:
    def __init__(self) -> None:
        self.executable = builds.micropython32()
        self.environment = os.environ | {"MICROPYPATH": ":".join(str(p.parent) for p in BOARD_PACKAGES)}

    def command(self, script: str | Path, *arguments: str | Path, heap: str = DEFAULT_HEAP) -> list[str]:
        """`script` is source text, or the path of a file."""
        program = ["-c", script] if isinstance(script, str) else [str(script)]
        return [str(self.executable), "-X", f"heapsize={heap}", *program, *map(str, arguments)]

    def __call__(self, script: str | Path, *arguments: str | Path, heap: str = DEFAULT_HEAP) -> str:
        """Runs a script to its end, and returns what it printed."""
        done = subprocess.run(
            self.command(script, *arguments, heap=heap),
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if done.returncode:
            raise ScriptFailed(
                f"{_with_source_lines(done.stdout)}\nMicroPython's exit status: {done.returncode}"
            )
        return done.stdout

    def run_tests(self, path: Path) -> str:
        return self(PORTABLE_RUNNER, path.parent, path.stem)


def _with_source_lines(output: str) -> str:
    """A failed `assert` says nothing on MicroPython, so the line itself has to."""

    def annotate(frame: re.Match[str]) -> str:
        if frame[1] == str(PORTABLE_RUNNER):
            return ""
        source = linecache.getline(frame[1], int(frame[2])).strip()
        return f"{frame[0]}    {source}\n" if source else frame[0]

    return re.sub(r'  File "(.+)", line (\d+).*\n', annotate, output)


def main(script: Path, arguments: list[str]) -> None:
    try:
        run = MicroPython()
        print(run.run_tests(script) if script.name.startswith("test_") else run(script, *arguments), end="")
    except (ScriptFailed, Unavailable) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
