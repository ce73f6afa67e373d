"""Train on simulated wearers, break a sensor, and show what the node makes of it."""

import argparse
import json
import sys
from pathlib import Path

from beliefhost.errors import InputError
from beliefhost.recipe import add_seed_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FOLDER",
        help="keep the recordings, model and decisions in a new folder",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_seed_option(parser)


def run(args: argparse.Namespace) -> int:
    from beliefhost import demo

    if args.output and args.output.exists() and any(args.output.iterdir()):
        raise InputError(
            "the folder is not empty, and the demo replaces nothing; name a new one", args.output
        )
    print("Simulating and training...", file=sys.stderr)
    story = demo.play(args.seed)
    if args.output:
        demo.save(story, args.output)
    print(json.dumps(demo.summarise(story)) if args.json else demo.tell(story))
    return 0
