"""Reaching an emulated Pico without the code under test."""

import socket
import subprocess
import sys
from urllib.parse import urlsplit


def open_socket(url):
    return socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=60)


def wait_for(url, output):
    with open_socket(url) as port:
        assert any(output in line for line in port.makefile("rb"))


def mpremote(url, *arguments):
    command = [sys.executable, "-m", "mpremote", "connect", url, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout.strip()
