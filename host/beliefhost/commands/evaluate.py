"""Cross-validate by subject: accuracy, macro F1, kappa and the confusion matrix."""

import argparse
import json
from dataclasses import asdict

from beliefhost.output import open_output
from beliefhost.recipe import Recipe, add_recipe_options
from beliefhost.recording import add_reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", metavar="DATA", help="recordings, or folders of them")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--folds", type=int, default=4, help="at most one per subject (default: 4)")
    add_recipe_options(parser)
    add_reading_options(parser)


def run(args: argparse.Namespace) -> int:
    from beliefhost.evaluation import evaluate
    from beliefhost.recording import read_recordings
    from beliefhost.scores import describe

    with open_output(args.output, args.data) as stream:
        result = evaluate(read_recordings(args.data, renames=args.renames), Recipe.chosen(args), args.folds)
        scores = result.scores
        if args.json:
            print(
                json.dumps({"folds": result.folds, "by_subject": result.by_subject} | asdict(scores)),
                file=stream,
            )
        else:
            split = "by subject" if result.by_subject else "of consecutive rows in each class"
            print(f"{scores.decisions} decisions, in {result.folds} folds {split}\n", file=stream)
            print(describe(scores), file=stream)
    return 0
