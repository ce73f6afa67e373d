import pytest

from beliefhost.board import modules
from beliefhost.errors import InputError


def mpy(architecture, version=6, subversion=3):
    return version | subversion << 8 | modules.ARCHITECTURES.index(architecture) << 10


def test_a_module_brings_its_imports_and_packages_and_nothing_else():
    assert list(modules.sources(["beliefcore.link.exchange"])) == [
        "beliefcore/__init__.py",
        "beliefcore/evidence/__init__.py",
        "beliefcore/evidence/public.py",
        "beliefcore/link/__init__.py",
        "beliefcore/link/exchange.py",
        "beliefcore/link/frames.py",
        "beliefcore/viper.py",
    ]


def test_only_imports_for_the_type_checker_are_left_out(tmp_path, monkeypatch):
    package = tmp_path / "sample"
    package.mkdir()
    for name in ("__init__", "relative", "guarded", "typed", "lazy"):
        (package / f"{name}.py").touch()
    (package / "top.py").write_text(
        "from . import relative\n"
        "try:\n import sample.guarded\nexcept ImportError:\n pass\n"
        "if TYPE_CHECKING:\n import sample.typed\n"
        "def load():\n import sample.lazy\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(modules, "PACKAGES", ("sample",))
    found = {path.stem for path in modules.sources(["sample.top"]).values()}
    assert found == {"__init__", "top", "relative", "guarded", "lazy"}


@pytest.mark.parametrize(("architecture", "number"), [("armv6m", 4), ("xtensawin", 10), ("rv32imc", 11)])
def test_kernels_are_compiled_for_the_boards_processor(architecture, number):
    compiled = modules.compile_for(mpy(architecture), ["beliefcore.link.integers"])
    assert compiled["beliefcore/link/integers.mpy"][2] >> 2 & 15 == number


@pytest.mark.parametrize(
    ("board", "cause"),
    [(mpy("armv6m", subversion=2), r"format 6\.2.*MicroPython 1\.25"), (mpy(None), "cannot load viper")],
)
def test_a_micropython_that_cannot_load_the_code_is_refused(board, cause):
    with pytest.raises(InputError, match=cause):
        modules.compile_for(board, ["beliefcore.link.integers"])
