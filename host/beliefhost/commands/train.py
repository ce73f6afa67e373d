"""Fit a model to labelled recordings."""

import argparse
import logging

from beliefhost.output import open_output
from beliefhost.recording import add_reading_options

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", metavar="DATA", help="recordings, or folders of them")
    parser.add_argument("-o", "--output", metavar="MODEL.json", help="default: standard output")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> int:
    from beliefhost.recording import read_recordings
    from beliefhost.training.assemble import train

    with open_output(args.output, args.data) as stream:
        model = train(read_recordings(args.data, renames=args.renames))
        model.write(stream)
    return 0
