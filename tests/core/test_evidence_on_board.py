"""Double precision on the host and single precision on MicroPython give the same masses."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

import beliefcore as bc
from beliefcore.evidence import rules

SCRIPT = """
import json, sys
import beliefcore as bc
kind = sys.argv[2]
for line in open(sys.argv[1]):
    rows = json.loads(line)
    frame = bc.Frame([str(i) for i in range(len(rows[0]) - 1)])
    sources = [bc.Mass.simple(frame, row) for row in rows]
    if kind.endswith("Filter"):
        tracker = getattr(bc, kind)(frame)
        for source in sources:
            tracker.predict(1000)
            tracker.update(source)
        print(tracker.mass.masses)
    else:
        print(bc.rule(kind)(sources).masses)
"""


def source(rng, size, style):
    if style == "vacuous":
        return [0.0] * size + [1.0]
    if style == "certain":
        row = [rng.random() * 1e-7 for _ in range(size)] + [10 ** rng.uniform(-6, -3)]
        row[rng.randrange(size)] = 1.0
    else:
        row = [rng.random() ** 8 for _ in range(size)] + [10 ** rng.uniform(-3, 0)]
    return [value / sum(row) for value in row]


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    rng = random.Random(3)
    path = tmp_path_factory.mktemp("evidence") / "cases.jsonl"
    with path.open("w") as file:
        for size in (2, 6, 19, 30):
            for count in (1, 2, 3, 5, 10, 50):
                for styles in (["certain"], ["spread"], ["certain", "spread", "vacuous"]):
                    print(
                        json.dumps([source(rng, size, rng.choice(styles)) for _ in range(count)]), file=file
                    )
    return path


@pytest.mark.parametrize(
    "kind", [*rules.names(node_only=True), "ForwardFilter", "KalmanFilter", "AnchoringFilter"]
)
def test_host_and_board_agree(micropython, cases, kind, monkeypatch, capsys):
    board = micropython(SCRIPT, cases, kind, heap="400k").splitlines()
    monkeypatch.setattr("sys.argv", ["script", str(cases), kind])
    exec(SCRIPT.replace("open(sys.argv[1])", "lines"), {"lines": cases.read_text().splitlines()})
    host = capsys.readouterr().out.splitlines()
    assert len(host) == 72
    for ours, theirs in zip(host, board, strict=True):
        assert json.loads(theirs) == pytest.approx(json.loads(ours), abs=1e-4)


def test_a_node_loads_only_what_it_uses(micropython):
    loaded = micropython(
        "import sys\n"
        "from beliefcore.evidence.frame import Frame\n"
        "from beliefcore.evidence.mass import Mass\n"
        "from beliefcore.evidence.rules import rule\n"
        "mass = rule('dempster')([Mass.simple(Frame('AB'), [0.5, 0.25, 0.25])] * 2).discount(rate=0.1)\n"
        "mass.pignistic(), mass.belief(1), mass.plausibility(1)\n"
        "print(*sorted(name for name in sys.modules if name.startswith('beliefcore.evidence.')))"
    )
    assert loaded.split() == [
        f"beliefcore.evidence.{name}" for name in ("dempster", "frame", "mass", "rules")
    ]


def test_every_public_name_loads_on_a_board(micropython):
    script = "import beliefcore as bc\nprint(*[getattr(bc, name).__name__ for name in bc.__all__])"
    assert micropython(script, heap="400k").split() == bc.__all__


def test_underflow_on_a_pico_which_flushes_to_zero(pico):
    script = (
        "from beliefcore.evidence.frame import Frame\n"
        "from beliefcore.evidence.mass import Mass\n"
        "from beliefcore.evidence.dempster import dempster\n"
        "for second in (2, 6):\n"
        "    a, b = [Mass(Frame('ABC'), [0.9, 0.1], [mask, 7]) for mask in (1, second)]\n"
        "    if second == 2:\n"
        "        a, b = Mass.simple(a.frame, [0.9, 0, 0, 0.1]), Mass.simple(a.frame, [0, 0.9, 0, 0.1])\n"
        "    print('result', dempster([a] * 400 + [b] * 401)[second])\n"
    )
    shared = Path(bc.__file__).parents[1]
    command = [sys.executable, "-m", "mpremote", "connect", pico, "mount", str(shared), "exec", script]
    output = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
    ).stdout
    results = [float(line.split()[1]) for line in output.splitlines() if line.startswith("result")]
    assert results == pytest.approx([10 / 11] * 2, abs=2e-5)
