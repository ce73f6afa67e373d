"""Makes a folder on the board hold exactly the given files, copying only those that differ."""

import hashlib
import re
from collections.abc import Mapping

from tqdm import tqdm

from beliefhost.board.connection import Board
from beliefhost.errors import InputError

# It prints as it goes, since a board that is short of memory has no room for the whole list.
_PRINT_DIGESTS = """
import binascii, hashlib, os
def walk(folder):
    for entry in os.ilistdir(folder):
        path = folder + '/' + entry[0]
        if entry[1] == 0x4000:
            walk(path)
            continue
        state = hashlib.sha256()
        with open(path, 'rb') as file:
            while chunk := file.read(512):
                state.update(chunk)
        print('sha256', binascii.hexlify(state.digest()).decode(), path)
"""
_MAKE_FOLDERS = """
import os
for folder in {}:
    try:
        os.stat(folder)
    except OSError:
        os.mkdir(folder)
"""


def digests(board: Board, folder: str) -> dict[str, str]:
    """The SHA-256 of each file under a folder, by path. The root is the empty string."""
    output = board.run(f"{_PRINT_DIGESTS}walk({folder!r})")
    return {path: digest for digest, path in re.findall(r"sha256 (\w+) ([^\r\n]+)", output)}


def mirror(board: Board, folder: str, files: Mapping[str, bytes]) -> None:
    """`folder` is absolute, and must be ours alone: other files in it are deleted."""
    contents = {f"{folder}/{name}": content for name, content in files.items()}
    wanted = {path: hashlib.sha256(content).hexdigest() for path, content in contents.items()}
    folders = sorted({path[:at] for path in wanted for at in range(1, len(path)) if path[at] == "/"})
    board.run(_MAKE_FOLDERS.format(folders))
    present = digests(board, folder)
    if stale := [path for path in present if present[path] != wanted.get(path)]:
        board.run(f"for path in {stale}: os.remove(path)")
    if changed := {path: contents[path] for path in wanted if present.get(path) != wanted[path]}:
        _check_space(board, folder, changed)
        _copy(board, changed)
        if digests(board, folder) != wanted:  # the raw REPL has no checksum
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
