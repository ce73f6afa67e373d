"""Makes a folder on the board hold exactly the given files, copying only those that differ."""

import hashlib
from collections.abc import Mapping

from tqdm import tqdm

from beliefhost.board.connection import Board
from beliefhost.errors import InputError

HELPERS = """
import binascii, hashlib, os
def digest(path):
    state = hashlib.sha256()
    with open(path, 'rb') as file:
        while chunk := file.read(512):
            state.update(chunk)
    return binascii.hexlify(state.digest()).decode()
def digests(folder):
    found = {}
    for name, kind, *_ in os.ilistdir(folder):
        path = folder + '/' + name
        found.update(digests(path) if kind == 0x4000 else {path: digest(path)})
    return found
def make(folders):
    for folder in folders:
        try:
            os.stat(folder)
        except OSError:
            os.mkdir(folder)
"""


def mirror(board: Board, folder: str, files: Mapping[str, bytes]) -> None:
    """`folder` is absolute, and must be ours alone: other files in it are deleted."""
    wanted = {f"{folder}/{name}": content for name, content in files.items()}
    digests = {path: hashlib.sha256(content).hexdigest() for path, content in wanted.items()}
    folders = sorted({path[:at] for path in wanted for at in range(1, len(path)) if path[at] == "/"})
    board.run(f"{HELPERS}make({folders})")
    present = board.evaluate(f"digests({folder!r})")
    if stale := [path for path in present if present[path] != digests.get(path)]:
        board.run(f"for path in {stale}: os.remove(path)")
    changed = {path: wanted[path] for path in wanted if present.get(path) != digests[path]}
    if changed:
        _check_space(board, folder, changed)
        _copy(board, changed)
        if board.evaluate(f"digests({folder!r})") != digests:  # the raw REPL has no checksum
            raise InputError("files were damaged on their way to the board. Check its cable", board.name)


def _check_space(board: Board, folder: str, files: Mapping[str, bytes]) -> None:
    _, block_bytes, _, _, free_blocks, *_ = board.evaluate(f"os.statvfs({folder!r})")
    blocks = sum(-(-len(content) // block_bytes) for content in files.values())
    if blocks > free_blocks:
        raise InputError(
            f"the files need {blocks * block_bytes:,} bytes of flash, "
            f"and the board has {free_blocks * block_bytes:,} free",
            board.name,
        )


def _copy(board: Board, files: Mapping[str, bytes]) -> None:
    total = sum(map(len, files.values()))
    with tqdm(desc="Installing", total=total, unit="B", unit_scale=True, disable=None, leave=False) as bar:
        for path, content in files.items():
            board.write_file(path, content, bar.update)
