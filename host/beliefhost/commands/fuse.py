"""Combine mass functions and explain the weights.

The file looks like {"frame": ["A", "B", "C"], "sources": [{"A": 0.6, "A,C": 0.3, "*": 0.1}, ...]},
where "*" is the whole frame. The decision is the hypothesis with the largest pignistic probability.
"""

import argparse
import json
from pathlib import Path

from beliefcore.evidence import rules


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("evidence", metavar="evidence.json", help="the frame and the sources; - reads stdin")
    parser.add_argument(
        "--rule",
        default="dempster",
        metavar="R",
        type=lambda name: name.lower().replace("-", "_"),
        choices=[*rules.names(), "all"],
        help=f"one of {', '.join(rules.names())}; or all, to set them side by side (default: %(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of tables")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the result here")


def run(args: argparse.Namespace) -> int:
    from beliefcore.evidence.mass import EvidenceError, TotalConflict
    from beliefhost import fusion
    from beliefhost.errors import InputError
    from beliefhost.evidence_file import read_evidence

    evidence = read_evidence(args.evidence)
    if args.output and args.evidence != "-" and args.output.exists() and args.output.samefile(args.evidence):
        raise InputError("this is the evidence itself; write the result to another file", args.output)
    if args.rule == "all":
        result, show = fusion.compare(evidence), fusion.comparison_text
    else:
        try:
            result, show = fusion.explain(evidence, args.rule), fusion.explanation_text
        except EvidenceError as error:
            advice = "; try --rule yuan or --rule yager" if isinstance(error, TotalConflict) else ""
            raise InputError(f"{args.rule}: {error}{advice}", args.evidence) from None
    text = json.dumps(result, indent=2) if args.json else show(evidence, result)
    if args.output:
        args.output.write_text(text + "\n", encoding="utf-8")
    else:
        print(text)
    return 0
