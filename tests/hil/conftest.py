"""A trained model, and a cable with faults between the host and the emulated Pico."""

import contextlib
import select
import socket
import threading

import pytest

from tests.hil import simulated
from tests.hil.talk import open_socket


@pytest.fixture(scope="session")
def wearer_model(tmp_path_factory):
    return simulated.train(simulated.wearer(400, seed=1), tmp_path_factory.mktemp("wearer"))


@pytest.fixture
def short_wear(tmp_path):
    return simulated.save(simulated.wearer(10), tmp_path / "short.csv")


def intact(data):
    return data


@pytest.fixture
def cable(pico):
    """`cable(to_board, to_host)` is a port URL for one connection, whose bytes pass through those functions.

    A function that returns None pulls the cable out.
    """
    stack = contextlib.ExitStack()

    def relay(server, to_board, to_host):
        with contextlib.suppress(OSError):
            host, _ = server.accept()
            with host, open_socket(pico) as board:
                routes = {host: (to_board, board), board: (to_host, host)}
                for end in routes:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while True:
                    for end in select.select(list(routes), [], [])[0]:
                        change, other = routes[end]
                        data = end.recv(1 << 16)
                        if not data or (data := change(data)) is None:
                            return
                        other.sendall(data)

    def make(to_board=intact, to_host=intact):
        server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        threading.Thread(target=relay, args=(server, to_board, to_host), daemon=True).start()
        return f"socket://127.0.0.1:{server.getsockname()[1]}"

    with stack:
        yield make
