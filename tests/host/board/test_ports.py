from types import SimpleNamespace

import pytest

from beliefhost.board import ports
from beliefhost.errors import InputError

BUILT_IN = SimpleNamespace(device="/dev/ttyS0", vid=None)
MODEM = SimpleNamespace(device="/dev/ttyUSB1", vid=0x12D1)
PICO = SimpleNamespace(device="/dev/ttyACM0", vid=0x2E8A)
ESP32 = SimpleNamespace(device="/dev/ttyUSB0", vid=0x10C4)


@pytest.fixture
def find_among(monkeypatch):
    def find(*plugged):
        monkeypatch.setattr(ports.list_ports, "comports", lambda: plugged)
        return ports.find_port()

    return find


def test_the_only_board_is_found(find_among):
    assert find_among(BUILT_IN, MODEM, PICO) == PICO.device


def test_other_serial_devices_are_left_alone(find_among):
    with pytest.raises(InputError, match=r"no board found.*--port"):
        find_among(BUILT_IN, MODEM)


def test_two_boards_are_both_named(find_among):
    with pytest.raises(InputError, match=r"ttyACM0.*ttyUSB0.*--port"):
        find_among(PICO, ESP32)
