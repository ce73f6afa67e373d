"""Belief-function sensor fusion that runs unchanged on MicroPython and CPython."""
