"""Runs an emulated Raspberry Pi Pico with real MicroPython, reachable as a pyserial URL."""

import argparse
import contextlib
import select
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tools import BUILD, Unavailable, builds

BOOT_TIMEOUT_S = 60
FLASH_START = 0x10000000
FLASH_BYTES = 16 << 20

# A UF2 block: magic, flags, address, payload length, block number, block count, family, payload, end magic.
UF2_BLOCK = struct.Struct("<8s6I476sI")
UF2_MAGIC = b"UF2\nWQ]\x9e"
RP2040_FAMILY = 0xE48BFF56


@dataclass
class Pico:
    url: str
    process: subprocess.Popen[str]


def image_from_uf2(path: Path) -> bytes:
    content = path.read_bytes()
    if not content.startswith(UF2_MAGIC) or len(content) % UF2_BLOCK.size:
        raise Unavailable(f"{path} is not a whole UF2 file")
    image = bytearray()
    for _, _, address, length, _, _, family, payload, _ in UF2_BLOCK.iter_unpack(content):
        offset = address - FLASH_START
        if family == RP2040_FAMILY and 0 <= offset <= FLASH_BYTES - length:
            image += b"\xff" * (offset + length - len(image))
            image[offset : offset + length] = payload[:length]
    if not image:
        raise Unavailable(f"{path} is not for the RP2040; take MicroPython's RPI_PICO image")
    return bytes(image)


@contextlib.contextmanager
def emulated_pico(port: int = 0, uf2: Path | None = None) -> Iterator[Pico]:
    """A freshly erased board on a loopback port (0 takes a free one), running `uf2` or else our own build."""
    builds.require(builds.NODE_ADVICE, "node")
    builds.node_modules()
    rom = builds.boot_rom()
    image = image_from_uf2(uf2) if uf2 else builds.pico_firmware().read_bytes()
    # Node looks for packages above the script, so the scripts run from a copy under .build/.
    with tempfile.TemporaryDirectory(prefix="pico-", dir=BUILD) as folder:
        shutil.copytree(builds.EMULATOR_SOURCE, folder, dirs_exist_ok=True)
        Path(folder, "flash.bin").write_bytes(image)
        command = ["node", "main.mjs", str(rom), "flash.bin", str(port)]
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        assert process.stdout
        answered, _, _ = select.select([process.stdout], [], [], BOOT_TIMEOUT_S)
        url = process.stdout.readline().strip() if answered else ""
    with process:  # leaving closes its standard input, which ends it even if we are killed
        if not url:
            raise RuntimeError("the emulated Pico did not start")
        yield Pico(url, process)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=47100, help="the TCP port; 0 takes a free one")
    parser.add_argument("--uf2", type=Path, help="an official RPI_PICO image, instead of building one")
    args = parser.parse_args()
    try:
        with emulated_pico(args.port, args.uf2) as pico:
            print(f"Emulated Pico at {pico.url} (Ctrl-C stops it)", flush=True)
            sys.exit(pico.process.wait())
    except (Unavailable, RuntimeError, OSError) as error:
        parser.exit(2, f"emulator: {error}\n")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
