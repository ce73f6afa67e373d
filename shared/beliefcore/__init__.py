"""Belief-function sensor fusion that runs unchanged on MicroPython and CPython.

Public names, such as `Frame` and `dempster`, load on first use, so a node pays only for what it imports.
"""


def __getattr__(name):
    # MicroPython also asks here for `from beliefcore import submodule`, and gives up if this raises.
    module = "beliefcore." + name
    try:
        return __import__(module, None, None, ("__name__",))
    except ImportError as error:
        if repr(module) not in str(error):
            raise
    from beliefcore.evidence.public import find

    globals()[name] = value = find(name)
    return value


def __dir__():
    return __getattr__("__all__")
