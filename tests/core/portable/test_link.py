from array import array

import pytest

from beliefcore.link import exchange, frames, integers

EVERY_BYTE = bytes(range(256))
ECHO = 16


def test_a_known_frame():
    assert frames.encode(1, 2, b"\x03") == b"#AQIDHYC8VQ==\n"  # CRC-32 of 01 02 03 is 55BC801D


def test_a_frame_is_printable_and_a_request_fits_the_receive_buffer():
    for kind, part in exchange.split(ECHO, EVERY_BYTE * 3):
        frame = frames.encode(3, kind, part)
        assert len(frame) <= frames.MAX_REQUEST_BYTES <= 259
        assert all(32 < byte < 127 for byte in frame[:-1])


@pytest.mark.parametrize("step", [1, 7, 1000])
def test_frames_are_found_among_noise_however_they_are_cut(step):
    first, second = frames.encode(1, ECHO, EVERY_BYTE[:100]), frames.encode(2, ECHO, b"")
    stream = (
        b"rst:0x1 # boot\r\n" + EVERY_BYTE + first[:50] + first + b"#\n##=\n" + second.replace(b"\n", b"\r\n")
    )
    decoder = frames.Decoder()
    found = [frame for at in range(0, len(stream), step) for frame in decoder.feed(stream[at : at + step])]
    assert found == [(1, ECHO, EVERY_BYTE[:100]), (2, ECHO, b"")]


def test_no_flipped_bit_or_lost_run_gives_a_wrong_frame():
    payload = EVERY_BYTE[: frames.MAX_REQUEST_PAYLOAD]
    frame = frames.encode(9, ECHO, payload)
    for at in range(len(frame)):
        damaged = [frame[:at] + bytes([frame[at] ^ 1 << bit]) + frame[at + 1 :] for bit in range(8)]
        for bad in damaged + [frame[:at] + frame[at + lost :] for lost in (1, 4, 128)]:
            assert frames.Decoder().feed(bad + frame) == [(9, ECHO, payload)]


def test_an_endless_line_is_not_kept():
    decoder = frames.Decoder()
    for chunk in [b"#"] + [b"A" * 100] * 50:
        decoder.feed(chunk)
        assert len(decoder._unfinished) <= frames.MAX_REQUEST_BYTES


class Board:
    def __init__(self):
        self.requests = []
        self.responder = exchange.Responder(self.handle)

    def handle(self, kind, payload):
        self.requests.append(payload)
        if payload == b"fail":
            raise ValueError("as asked")
        return payload

    def ask(self, sequence, kind, payload=b""):
        [reply] = frames.Decoder(9999).feed(self.responder.feed(frames.encode(sequence, kind, payload)))
        return reply


@pytest.mark.parametrize("length", [0, 1, 183, 184, 366, 768])
def test_a_request_is_acted_on_once_though_every_frame_comes_twice(length):
    board, request = Board(), (EVERY_BYTE * 3)[:length]
    for sequence, (kind, part) in enumerate(exchange.split(ECHO, request)):
        reply = board.ask(sequence, kind, part)
        assert board.ask(sequence, kind, part) == reply
    assert reply == (sequence, exchange.REPLY, request)
    assert board.requests == [request]


def test_a_new_host_inherits_neither_sequence_nor_half_a_request():
    board = Board()
    board.ask(1, exchange.PART, b"old")
    board.ask(1, exchange.OPEN)
    assert board.ask(2, ECHO, b"new") == (2, exchange.REPLY, b"new")


def test_an_exception_is_reported_and_the_link_goes_on():
    board = Board()
    assert board.ask(1, ECHO, b"fail") == (1, exchange.FAILED, b"ValueError: as asked")
    assert board.ask(2, ECHO, b"next") == (2, exchange.REPLY, b"next")


def round_trip(numbers, running=False):
    data = bytearray(b"head")
    integers.write(data, numbers, running)
    back = array("i", [0] * len(numbers))
    assert integers.read(bytes(data), 4, back, len(numbers), running) == len(data)
    assert list(back) == numbers
    return len(data) - 4


def test_integers_of_every_size_come_back():
    round_trip([sign * (1 << bits) + off for bits in range(31) for sign in (1, -1) for off in (-1, 0, 1)])
    assert round_trip([-(1 << 31), (1 << 31) - 1]) == 10
    assert round_trip([-64, 63]) == 2


def test_running_integers_are_short_and_cross_tick_wrap_around():
    assert round_trip([(1 << 30) - 30, (1 << 30) - 10, 10, 30], running=True) == 5 + 1 + 5 + 1


@pytest.mark.parametrize("data, count", [(b"\x01", 2), (b"\x01\x80", 2), (b"\x01\x01\x01", 3), (b"\x01", -1)])
def test_reading_never_leaves_the_message_or_the_array(data, count):
    with pytest.raises(ValueError):
        integers.read(data, 0, array("i", [0, 0]), count)
