"""Requests and replies over frames.

The host sends one frame, and sends it again until a reply with its sequence number comes. So a board's
receive buffer need hold only one frame, and the board can tell a repeat, which it answers without acting.
"""

from beliefcore.link import frames
from beliefcore.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Kinds of frame. Those from 16 on are requests, which the programs at the two ends agree on.
OPEN = const(0)  # a host has connected: forget the last one's sequence number
PART = const(1)  # the start of a long request, whose last frame has its real kind
REPLY = const(2)
FAILED = const(3)  # in place of a reply: the exception's type and message


def split(kind: int, payload: bytes) -> "list[tuple[int, bytes]]":
    """The kind and payload of each frame of a request."""
    size = frames.MAX_REQUEST_PAYLOAD
    parts = [payload[at : at + size] for at in range(0, len(payload) or 1, size)]
    return [(PART, part) for part in parts[:-1]] + [(kind, parts[-1])]


class Responder:
    """The board's end. `handle(kind, payload)` is called once for each request, and returns the reply."""

    def __init__(self, handle: "Callable[[int, bytes], bytes]") -> None:
        self._handle = handle
        self._decoder = frames.Decoder()
        self._request = b""
        self._sequence = -1
        self._reply = b""

    def feed(self, received: bytes) -> bytes:
        """Takes bytes from the host, and returns the bytes to send back."""
        answer = b""
        for sequence, kind, payload in self._decoder.feed(received):
            if sequence != self._sequence or kind == OPEN:
                self._sequence = sequence
                try:
                    self._reply = frames.encode(sequence, REPLY, self._act(kind, payload))
                except Exception as error:  # not KeyboardInterrupt, which is how mpremote gets in
                    self._reply = frames.encode(sequence, FAILED, f"{type(error).__name__}: {error}".encode())
            answer = self._reply  # the host waits for the newest only
        return answer

    def _act(self, kind: int, payload: bytes) -> bytes:
        request, self._request = self._request + payload, b""
        if kind == PART:
            self._request = request
        elif kind != OPEN:
            return self._handle(kind, request)
        return b""
