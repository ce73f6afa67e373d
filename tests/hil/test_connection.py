"""Getting into a board, installing on it, and getting out, whatever it is doing."""

import socket
import time

import pytest

from beliefhost.board import connection, install
from beliefhost.board.connection import connect
from beliefhost.errors import InputError
from tests.hil.talk import wait_for

BANNER = (
    b"ets Jun  8 2016 00:22:57\r\n\r\nrst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\r\n\xfe\x00"
)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "TIMEOUT_S", 1.0)
    monkeypatch.setattr(connection, "ENTRY_TIMEOUTS_S", (0.2, 0.2))


def put(board, path, text):
    board.write_file(path, text.encode(), lambda count: None)


def test_a_port_where_nothing_is(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        for port in (f"socket://127.0.0.1:{reserved.getsockname()[1]}", str(tmp_path / "ttyACM0")):
            with pytest.raises(InputError, match="no board is there"), connect(port):
                pass


def test_a_misspelt_url():
    with pytest.raises(InputError, match="protocol 'soket' not known"), connect("soket://127.0.0.1:1"):
        pass


@pytest.mark.usefixtures("impatient")
def test_a_port_that_never_answers(capsys):
    with (
        socket.create_server(("127.0.0.1", 0)) as mute,
        pytest.raises(InputError, match=r"gives no prompt\. Check that it runs MicroPython"),
        connect(f"socket://127.0.0.1:{mute.getsockname()[1]}"),
    ):
        pass
    assert capsys.readouterr().out == ""


def test_a_board_that_prints_for_ever_and_ignores_ctrl_c(pico, request):
    with connect(pico) as board:
        put(board, "main.py", "import micropython\nmicropython.kbd_intr(-1)\nwhile True: print('busy')")
    wait_for(pico, b"busy")
    request.getfixturevalue("impatient")
    with pytest.raises(InputError, match=r"busy.*try again"), connect(pico):
        pass


def test_a_running_program_is_stopped_and_then_restarted(pico):
    with connect(pico) as board:
        put(board, "main.py", "while True: print('running')")
    wait_for(pico, b"running")
    with connect(pico) as board:
        assert board.evaluate("6 * 7") == 42
    wait_for(pico, b"running")


def test_a_board_that_reboots_when_the_port_opens(cable):
    """Like an ESP32: deaf for a second, and then a banner."""
    awake = time.monotonic() + 1
    banner = [BANNER]
    port = cable(
        to_board=lambda data: data if time.monotonic() > awake else b"",
        to_host=lambda data: banner.pop() + data if banner else data,
    )
    with connect(port) as board:
        assert board.evaluate("6 * 7") == 42


def test_a_pulled_cable(cable):
    port = cable(to_board=lambda data: None if b"pull" in data else data)
    with pytest.raises(InputError, match="lost the board"), connect(port) as board:
        board.run("pull = 1")


def test_only_changed_files_are_copied_and_stale_ones_go(pico, monkeypatch):
    files = {"a/b/same": bytes(range(256)) * 20, "a/changed": b"old", "stale": b"", "empty": b""}
    with connect(pico) as board:
        install.mirror(board, "/scratch", files)
        del files["stale"]
        files["a/changed"] = b"new"
        written, write = [], board.write_file
        monkeypatch.setattr(
            board, "write_file", lambda path, *rest: (written.append(path), write(path, *rest))
        )
        install.mirror(board, "/scratch", files)
        assert written == ["/scratch/a/changed"]
        assert board.evaluate("open('/scratch/a/changed').read()") == "new"
        assert board.evaluate("sorted(os.listdir('/scratch'))") == ["a", "empty"]


def test_a_file_damaged_on_the_way_is_noticed(cable):
    port = cable(to_board=lambda data: data.replace(b"AAAA", b"AABA"))
    with pytest.raises(InputError, match="damaged"), connect(port) as board:
        install.mirror(board, "/scratch", {"zeros": bytes(60)})


def test_files_too_big_for_the_flash_are_refused_with_both_sizes(pico):
    with pytest.raises(InputError, match=r"need 2,097,152 bytes.*has 1,4.* free"), connect(pico) as board:
        install.mirror(board, "/scratch", {"big": bytes(2 << 20)})
