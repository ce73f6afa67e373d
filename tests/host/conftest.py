"""Simulated recordings and a model of them, shared by the host's tests."""

import pandas as pd
import pytest

from beliefhost.cli import main
from beliefhost.recording import write_recording
from beliefhost.training.assemble import train
from beliefhost.wearer import simulate


@pytest.fixture(scope="session")
def wearer_model():
    return train([simulate(seed, 300) for seed in (1, 2, 3, 4)])


@pytest.fixture(scope="session")
def wearer_files(wearer_model, tmp_path_factory):
    """The paths of the model, and of a recording of somebody else."""
    folder = tmp_path_factory.mktemp("wearer")
    with open(folder / "model.json", "w") as stream:
        wearer_model.write(stream)
    with open(folder / "wearer.csv", "w") as stream:
        write_recording(simulate(9, 120), stream)
    return folder / "model.json", folder / "wearer.csv"


@pytest.fixture
def beliefnode(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, checks its exit status, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        found = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run


@pytest.fixture
def replayed(beliefnode):
    """The decisions for a data frame."""

    def run(model, frame, *options):
        frame.to_csv("in.csv", index=False)
        beliefnode("replay", model, "in.csv", "-o", "out.csv", *options)
        return pd.read_csv("out.csv", dtype={"decision": str})

    return run
