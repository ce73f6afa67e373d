"""`beliefnode hil` against the emulated Pico, as a user runs it."""

import gzip
import itertools
import json
import random
import re

import pytest

from beliefhost import cli
from beliefhost.board import hil, install, modules, ports
from beliefhost.board.connection import connect
from beliefhost.model_file import load_model
from tests.hil import simulated
from tests.hil.talk import mpremote, wait_for


@pytest.fixture
def run_hil(capsys):
    def run(*arguments):
        capsys.readouterr()
        status = cli.main(["hil", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def passes(run_hil):
    def check(model, recording, port, *options):
        status, output, errors = run_hil(model, recording, "--port", port, "--json", *options)
        assert status == 0, output + errors
        result = json.loads(output)
        assert (result["mismatches"], result["feature_mismatches"]) == (0, 0)
        assert (
            0 < result["max_mass_error"] < 1e-4
        )  # exactly 0 would mean that no single precision was involved
        return result

    return check


def test_the_simulated_wearer_with_all_four_sensors(passes, wearer_model, pico, tmp_path):
    assert {source.kind for source in load_model(wearer_model).sources} == {"acc", "gyro", "hr", "rssi"}
    result = passes(wearer_model, simulated.save(simulated.wearer(80), tmp_path / "worn.csv"), pico)
    assert result["decisions"] == 79
    assert result["bytes_per_sample"] == 0
    assert 500 < result["bytes_per_decision"] < 20_000
    assert 1000 < result["us_per_decision"] < 100_000  # emulated time, which does not depend on this machine
    assert 10_000 < result["heap_bytes"] < 100_000


def test_a_table_of_135_columns(passes, pico, tmp_path):
    model = simulated.train(simulated.table(400, columns=135), tmp_path)
    rows = simulated.save(simulated.table(25, columns=135, seed=1), tmp_path / "rows.csv")
    assert passes(model, rows, pico)["decisions"] == 25


def test_five_imus_and_19_classes(passes, pico, tmp_path):
    model = simulated.train(simulated.five_imus(19 * 12), tmp_path)
    recording = simulated.save(simulated.five_imus(16, seed=1), tmp_path / "worn.csv")
    assert passes(model, recording, pico)["decisions"] == 15


def test_the_published_methods_on_the_board(passes, wearer_model, short_wear, pico, tmp_path):
    for rule, tracker in (("yuan", "kalman"), ("cautious", "kalman_spread"), ("pcr6", "anchoring")):
        passes(wearer_model, short_wear, pico, "--rule", rule, "--filter", tracker)
    for options in (["--method", "ranges"], ["--method", "nearest", "--rule", "ma"]):
        passes(simulated.train(simulated.wearer(200, seed=1), tmp_path, *options), short_wear, pico)


def test_a_board_that_computes_differently_fails(
    run_hil, wearer_model, short_wear, pico, tmp_path, monkeypatch
):
    """The board gets a Dempster's rule that is a thousandth off."""
    sources = modules.sources

    def with_a_fault(names):
        files = sources(names)
        faulty = tmp_path / "dempster.py"
        faulty.write_text(files["beliefcore/evidence/dempster.py"].read_text() + FAULT)
        return files | {"beliefcore/evidence/dempster.py": faulty}

    monkeypatch.setattr(modules, "sources", with_a_fault)
    status, output, _ = run_hil(wearer_model, short_wear, "--port", pico)
    assert status == 1
    assert output.startswith("FAIL: ")
    assert " s: the mass of " in output


FAULT = """
_exact = dempster_with_conflict
def dempster_with_conflict(masses):
    mass, conflict = _exact(masses)
    return mass.discount(rate=0.001), conflict
"""


def test_a_bad_cable_changes_nothing(passes, wearer_model, short_wear, cable):
    """Once the link is up: 128 bytes vanish, bits flip, banners intrude, and only 259 bytes fit at a time."""
    rng = random.Random(1)
    frames, faults = itertools.count(1), []

    def damage(data):
        at = rng.randrange(len(data))
        if not data.startswith(b"#") or next(frames) % 11:
            return data
        faults.append(data)
        return [
            data[:at] + data[at + 128 :],
            data[:at] + bytes([data[at] ^ 0x80]) + data[at + 1 :],
            data[:at] + b"\r\nrst:0x1 (POWERON_RESET)\r\n" + data[at:],
        ][len(faults) % 3]

    def to_board(data):
        return damage(data[:259]) if data.startswith(b"#") else data

    assert passes(wearer_model, short_wear, cable(to_board, damage))["decisions"] == 9
    assert len(faults) >= 6


def test_a_flashed_node_is_left_as_it_was(passes, wearer_model, short_wear, pico):
    """Its own copy of the core, which boot.py imports, must not be the one that is tested."""
    own = {
        "lib/beliefcore/__init__.py": b"",
        "lib/beliefcore/pipeline.py": b"Pipeline = None",
        "model.bin": b"x",
    }
    own |= {"boot.py": b"import beliefcore.pipeline", "main.py": b"while True: print('deciding')"}
    with connect(pico) as board:
        board.run("import os; os.mkdir('lib'); os.mkdir('lib/beliefcore')")
        for path, content in own.items():
            board.write_file(path, content, lambda count: None)
        before = install.digests(board, "")
    passes(wearer_model, short_wear, pico)
    wait_for(pico, b"deciding")
    with connect(pico) as board:
        after = install.digests(board, "")
    assert len(before) == len(own)
    assert {path: digest for path, digest in after.items() if not path.startswith(hil.SCRATCH)} == before


def test_mpremote_gets_in_after_the_host_vanished_in_mid_frame(
    run_hil, wearer_model, short_wear, pico, cable
):
    sent = []

    def to_board(data):
        sent.extend([data] * data.startswith(b"#"))
        return data if len(sent) < 12 else data[:9] if len(sent) == 12 else None

    status, output, errors = run_hil(wearer_model, short_wear, "--port", cable(to_board))
    assert (status, output) == (2, "")
    assert "lost the board" in errors
    assert mpremote(pico, "exec", "print(6 * 7)") == "42"


@pytest.mark.parametrize("spare", [20_000, 58_000], ids=["before copying", "while loading"])
def test_a_model_too_big_for_the_heap_is_refused_with_both_sizes(
    run_hil, wearer_model, short_wear, pico, spare
):
    with connect(pico) as board:
        hog = f"import gc; gc.collect(); hog = bytearray(gc.mem_free() - {spare})"
        board.write_file("boot.py", hog.encode(), lambda count: None)
    status, output, errors = run_hil(wearer_model, short_wear, "--port", pico)
    assert (status, output) == (2, "")
    sizes = re.search(r"too big for the board's heap.* takes ([\d,]+) bytes .* ([\d,]+) are free", errors)
    assert sizes, errors
    needed, free = (int(size.replace(",", "")) for size in sizes.groups())
    assert free == pytest.approx(spare, abs=2000)
    assert (needed > free) == (spare == 20_000)


def test_a_recording_too_short_for_a_decision_is_no_pass(run_hil, wearer_model, pico, tmp_path):
    status, output, errors = run_hil(
        wearer_model, simulated.save(simulated.wearer(1), tmp_path / "a.csv"), "--port", pico
    )
    assert (status, output) == (2, "")
    assert "before the first decision" in errors


def test_no_board(run_hil, wearer_model, short_wear, monkeypatch):
    monkeypatch.setattr(ports.list_ports, "comports", list)
    status, output, errors = run_hil(wearer_model, short_wear)
    assert (status, output) == (2, "")
    assert "no board found" in errors


def test_a_model_trained_on_hapt_runs_another_persons_recording(passes, real_data, pico, tmp_path):
    model = tmp_path / "model.json"
    assert cli.main(["train", *map(str, sorted(real_data.glob("hapt/u0[1-3]_*"))), "-o", str(model)]) == 0
    assert passes(model, real_data / "hapt" / "u10_19.csv.gz", pico)["decisions"] == 314


def test_wifi_scans(passes, real_data, pico, tmp_path):
    model, scans = tmp_path / "model.json", tmp_path / "scans.csv"
    assert cli.main(["train", str(real_data / "wifi"), "-o", str(model)]) == 0
    lines = gzip.decompress((real_data / "wifi" / "wifi.csv.gz").read_bytes()).splitlines(keepends=True)
    scans.write_bytes(b"".join(lines[::5]))  # the header, and a fifth of each room's rows
    assert passes(model, scans, pico)["decisions"] == 400
