"""Run the node's code on a recording, and write its decisions as CSV."""

import argparse

from beliefhost.output import open_output
from beliefhost.recipe import add_replay_options
from beliefhost.recording import add_reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL.json")
    parser.add_argument("recording", metavar="RECORDING")
    parser.add_argument("-o", "--output", metavar="DECISIONS.csv", help="default: standard output")
    add_replay_options(parser)
    add_reading_options(parser)


def run(args: argparse.Namespace) -> int:
    from beliefhost.model_file import load_model
    from beliefhost.progress import progress
    from beliefhost.replay import read_for, replay, too_short, write_decisions

    with open_output(args.output, [args.model, args.recording]) as stream:
        model = load_model(args.model).with_fusion(args.rule, args.filter)
        chunks = read_for(model, args.recording, args.renames, args.without)
        if not write_decisions(model, progress(replay(model, chunks), "Replaying", "decisions"), stream):
            raise too_short(model, args.recording)
    return 0
