"""`sayso recall`: show the stored corrections that bear on a prompt."""

from __future__ import annotations

import argparse
import sys

from sayso._terminal import one_line
from sayso.cli._io import print_json, read_input
from sayso.cli._store import add_store_options, open_memory


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit code: 0, also when nothing matches or keywords stand in; 2 if the store cannot be read."
    parser.add_argument("prompt", nargs="*", metavar="PROMPT", help="the new request (default: standard input)")
    parser.add_argument("-k", "--k", type=int, default=5, metavar="N", help="the most matches to show (default: 5)")
    parser.add_argument("--threshold", type=float, help="the least similarity, from 0 to 1 (default: by embedder)")
    parser.add_argument("--no-team", action="store_true", help="leave out the team's shared corrections")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the scores, or why nothing matched")
    parser.add_argument("--json", action="store_true", help="print the status, the matches and the guidance as JSON")
    add_store_options(parser)


def run(args: argparse.Namespace) -> int:
    """Print the guidance. Everything else goes to standard error, so the output can be put into a prompt."""
    prompt = read_input(None) if args.prompt in ([], ["-"]) else " ".join(args.prompt)
    with open_memory(args, threshold=args.threshold) as memory:
        recall = memory.recall(prompt, args.user, args.k, team=not args.no_team)
    if args.json:
        print_json(recall.to_dict())
    elif recall.guidance:
        print(recall.guidance)
    if args.verbose:
        print(f"store: {memory.location}", file=sys.stderr)
        for match in recall.matches:
            print(f"{match.score:.3f}  {match.id}  {match.bucket}  {one_line(match.text, 80)}", file=sys.stderr)
    if recall.degraded or (args.verbose and recall.reason):
        print(f"sayso: {recall.status}: {one_line(recall.reason, 1_000)}", file=sys.stderr)
    return 2 if recall.status == "store_down" else 0
