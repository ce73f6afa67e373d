import subprocess
import sys

import pytest

from tests.hil.talk import mpremote
from tools import ROOT, Unavailable, builds
from tools.pico import FLASH_START, RP2040_FAMILY, UF2_BLOCK, UF2_MAGIC, image_from_uf2


def uf2(image, family=RP2040_FAMILY):
    pages = [image[at : at + 256] for at in range(0, len(image), 256)]
    return b"".join(
        UF2_BLOCK.pack(UF2_MAGIC, 0x2000, FLASH_START + 256 * n, 256, n, len(pages), family, page, 0x0AB16F30)
        for n, page in enumerate(pages)
    )


def test_files_outlive_a_soft_reset(pico):
    mpremote(pico, "exec", "with open('note', 'w') as f: f.write('kept')")
    assert mpremote(pico, "soft-reset", "cat", "note") == "kept"


def test_the_cycle_counter_runs_at_125_mhz(pico):
    script = "import machine, time; a = machine.mem32[0x40070000]; t = time.ticks_us(); sum(range(20000))\n"
    script += "print((machine.mem32[0x40070000] - a) / time.ticks_diff(time.ticks_us(), t))"
    assert float(mpremote(pico, "exec", script)) == pytest.approx(125, rel=0.02)


@pytest.mark.usefixtures("_pico_tools")
def test_the_emulator_command_boots_a_uf2(tmp_path):
    path = tmp_path / "official image.uf2"
    path.write_bytes(uf2(builds.pico_firmware().read_bytes()))
    command = [sys.executable, "-m", "tools.pico", "--port", "0", "--uf2", path]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as emulator:
        try:
            url = next(word for word in emulator.stdout.readline().split() if word.startswith("socket://"))
            assert mpremote(url, "exec", "import sys; print(sys.platform)") == "rp2"
        finally:
            emulator.terminate()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a whole UF2"),
        (uf2(bytes(999))[:-1], "not a whole UF2"),
        (uf2(bytes(9), 1), "not for the RP2040"),
    ],
    ids=["empty", "cut short", "another chip"],
)
def test_a_wrong_image_is_refused(tmp_path, content, cause):
    (tmp_path / "a.uf2").write_bytes(content)
    with pytest.raises(Unavailable, match=cause):
        image_from_uf2(tmp_path / "a.uf2")
