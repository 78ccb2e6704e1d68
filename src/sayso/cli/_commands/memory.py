"""`sayso memory`: list, review, edit and move stored corrections."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from sayso._terminal import one_line
from sayso.cli._io import print_json, read_input
from sayso.cli._store import add_learning_options, add_store_options, open_memory, write_export
from sayso.errors import InputError
from sayso.memory._detection.buckets import BUCKETS
from sayso.memory._records import KINDS, TEAM, Correction, User
from sayso.memory._times import day_of
from sayso.messages import Message

if TYPE_CHECKING:
    from sayso.memory import Memory

Action = Callable[["Memory", User, argparse.Namespace], None]


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def action(name: str, job: Action, *, json: bool = True) -> Callable[..., object]:
        sub = actions.add_parser(name, help=job.__doc__, description=job.__doc__)
        add_store_options(sub)
        sub.add_argument("--team", action="store_true", help="use the shared team scope instead of a user's")
        if json:
            sub.add_argument("--json", action="store_true", help="print the result as JSON")
        # Some actions must know whether a user was named.
        sub.set_defaults(action=job, user=None)
        return sub.add_argument

    option = action("list", _list)
    option("--state", choices=("active", "pending", "superseded"), help="only those in this state")
    option("--bucket", choices=BUCKETS, metavar="NAME", help="only those in this bucket")
    option("--limit", type=int, metavar="N", help="only the oldest N")

    action("buckets", _buckets)

    option = action("add", _add)
    option("text", metavar="CORRECTION", help="the correction, or - for standard input")
    option("--prompt", default="", metavar="TEXT", help="the task that was under way")
    option("--reply", default="", metavar="TEXT", help="the answer that was corrected")
    option("--repair", default="", metavar="TEXT", help="the answer that followed")
    option("--lesson", default="", metavar="TEXT", help="a line that says what to do next time")
    option("--bucket", choices=BUCKETS, metavar="NAME", help="its bucket (default: worked out from the text)")
    option("--kind", choices=KINDS, help="always recalled, by relevance, or never (default: worked out from the text)")
    option("--expires", metavar="DATE", help="when it stops being recalled, as in 2027-03-01")
    option("--model", metavar="NAME", help="a model that decides its kind, its lesson and what it supersedes")
    add_learning_options(option)

    option = action("learn", _learn)
    option("text", metavar="TURN", help="what the user said, or - for standard input")
    option("--reply", default="", metavar="TEXT", help="what the assistant had said before")
    option("--model", metavar="NAME", help="a model that reads the turn too, in any language")
    add_learning_options(option, capture=True)

    option = action("edit", _edit)
    option("id", metavar="ID", help="the id that `list` shows")
    option("--text", metavar="TEXT", help="new words for the correction")
    option("--prompt", metavar="TEXT", help="a new task")
    option("--lesson", metavar="TEXT", help="a new lesson")
    option("--bucket", choices=BUCKETS, metavar="NAME", help="a new bucket")
    option("--kind", choices=KINDS, help="a new kind")
    option("--expires", metavar="DATE", help="a new expiry, or an empty text for none")
    add_learning_options(option)

    option = action("restore", _restore)
    option("id", metavar="ID", help="the id that `list --state superseded` shows")
    option("--keep-later", action="store_true", help="leave active the correction that took its place")

    option = action("review", _review)
    option("--accept", nargs="+", action="extend", default=[], metavar="ID", help="make these active")
    option("--reject", nargs="+", action="extend", default=[], metavar="ID", help="erase these for good")
    option(
        "--share", nargs="+", action="extend", default=[], metavar="ID", help="accept these, and give the team a copy"
    )
    option("--accept-all", action="store_true", help="accept every other pending correction")
    option("--reject-all", action="store_true", help="reject every other pending correction")
    option("--lesson", metavar="TEXT", help="a lesson for those named by --accept or --share")

    option = action("forget", _forget)
    option("ids", nargs="*", metavar="ID", help="the ids that `list` shows")
    option("--all", action="store_true", help="forget everything of the user named by --user, or of --team")

    option = action("export", _export, json=False)
    option("file", nargs="?", metavar="FILE", help="where to write (default: standard output)")
    option("--all-users", action="store_true", help="export every user and the team")
    option("--force", action="store_true", help="replace the file if it exists")

    option = action("import", _import)
    option("file", metavar="FILE", help="the file; without --user, each record goes to the user that it names")
    add_learning_options(option)

    option = action("reindex", _reindex)
    option("--all", action="store_true", help="also embed those that seem up to date")


def run(args: argparse.Namespace) -> int:
    if args.team and args.user is not None:
        raise InputError("give --user or --team, not both.")
    args.named = TEAM if args.team else args.user
    with open_memory(args, model=getattr(args, "model", None)) as memory:
        args.action(memory, "default" if args.named is None else args.named, args)
    return 0


def _report(args: argparse.Namespace, data: object, text: str) -> None:
    if args.json:
        print_json(data)
    else:
        print(text)


def _warn_if_unembedded(memory: Memory) -> None:
    health = memory.health()
    if health.status in ("embedder_down", "wrong_index"):
        print(f"sayso: {health.status}: {one_line(health.reason, 1_000)}", file=sys.stderr)


def _list(memory: Memory, user: User, args: argparse.Namespace) -> None:
    """List the stored corrections."""
    found = memory.list(user, state=args.state, bucket=args.bucket, limit=args.limit)
    _report(args, [each.to_dict() for each in found], _table(found) if found else "No corrections.")


def _table(found: list[Correction]) -> str:
    rows = [("ID", "STATE", "KIND", "BUCKET", "COUNT", "CORRECTION")]
    for each in found:
        notes = [each.expires and f"until {day_of(each.expires)}", each.followed_by and f"see {each.followed_by}"]
        text = one_line(each.text, 100) + "".join(f" ({note})" for note in notes if note)
        rows.append((str(each.id), each.state, each.kind, each.bucket, str(each.count), text))
    return "\n".join("{:>6}  {:<10}  {:<8}  {:<17}  {:>5}  {}".format(*row) for row in rows)


def _history_of(entry: Correction) -> str:
    return f" It supersedes {', '.join(map(str, entry.supersedes))}." if entry.supersedes else ""


def _buckets(memory: Memory, user: User, args: argparse.Namespace) -> None:
    """Count the corrections in each bucket."""
    counts = memory.buckets(user)
    rows = [
        ("BUCKET", "ACTIVE", "PENDING"),
        *((name, each["active"], each["pending"]) for name, each in counts.items()),
    ]
    _report(args, counts, "\n".join("{:<17}  {:>6}  {:>7}".format(*row) for row in rows))


def _add(memory: Memory, user: User, args: argparse.Namespace) -> None:
    """Store a correction, active at once."""
    text = read_input(None).strip() if args.text == "-" else args.text
    options = {name: getattr(args, name) for name in ("bucket", "lesson", "kind", "expires")}
    added = memory.add(text, args.prompt, args.reply, args.repair, user, **options)
    _report(args, added.to_dict(), f"Stored as {added.id} ({added.bucket}).{_history_of(added)}")
    _warn_if_unembedded(memory)


def _learn(memory: Memory, user: User, args: argparse.Namespace) -> None:
    """Store what one turn of a chat says for later, if anything."""
    text = read_input(None).strip() if args.text == "-" else args.text
    before = [Message("user", "?"), Message("assistant", args.reply)] if args.reply else []
    found = [each for each in memory.learn([*before, Message("user", text)], user) if each.text]
    summary = _table(found) + "".join(map(_history_of, found)) if found else "Nothing to remember."
    _report(args, [each.to_dict() for each in found], summary)


def _edit(memory: Memory, user: User, args: argparse.Namespace) -> None:
    """Change a correction's words, task, lesson, bucket, kind or expiry."""
    fields = {name: getattr(args, name) for name in ("text", "prompt", "lesson", "bucket", "kind", "expires")}
    if all(value is None for value in fields.values()):
        raise InputError("say what to change: --text, --prompt, --lesson, --bucket, --kind or --expires.")
    edited = memory.edit(args.id, user, **fields)
    _report(args, edited.to_dict(), f"Changed {edited.id}.")


def _restore(memory: Memory, user: User, args: argparse.Namespace) -> None:
    """Bring a superseded correction back."""
    restored = memory.restore(args.id, user, keep_later=args.keep_later)
    _report(args, restored.to_dict(), f"Restored {restored.id}.{_history_of(restored)}")


def _ask(entry: Correction, heading: str) -> str:
    print(f"\n{heading}  id {entry.id}, {entry.bucket}, confidence {entry.confidence:.2f}")
    for label, text in (("Task", entry.prompt), ("Reply", entry.reply), ("User", entry.text), ("From", entry.source)):
        if text:
            print(f"  {label:<6}{one_line(text, 1_000 if label == 'User' else 300)}")
    while True:
        answer = input("[a]ccept, with a [l]esson, for the [t]eam too, [r]eject, [s]kip, [q]uit: ").strip().lower()
        choice = {"y": "a", "n": "r", "": "s"}.get(answer[:1], answer[:1])
        if choice in "altrsq":
            return choice


def _review(memory: Memory, user: User, args: argparse.Namespace) -> None:
    """Accept or reject pending corrections: one by one, or by flags. With --json alone, list them."""
    done: dict[str, list[int]] = {"accepted": [], "rejected": []}

    def decide(id: int, choice: str, lesson: str | None = None) -> None:
        if choice == "r":
            memory.reject(id, user)
        else:
            memory.accept(id, user, lesson, share=choice == "t")
        done["rejected" if choice == "r" else "accepted"].append(id)

    if (args.accept_all and args.reject_all) or set(args.reject) & {*args.accept, *args.share}:
        raise InputError("a correction cannot be both accepted and rejected.")
    named = dict.fromkeys(args.accept, "a") | dict.fromkeys(args.share, "t") | dict.fromkeys(args.reject, "r")
    # Every id is looked up first, so that a mistyped one changes nothing.
    for id, choice in [(memory.get(id, user).id, choice) for id, choice in named.items()]:
        decide(id, choice, args.lesson)
    waiting = memory.pending(user)
    if args.accept_all or args.reject_all:
        for entry in waiting:
            decide(entry.id, "a" if args.accept_all else "r")
    elif not named and args.json:
        print_json([entry.to_dict() for entry in waiting])
        return
    elif not named:
        with suppress(EOFError):
            for number, entry in enumerate(sorted(waiting, key=lambda entry: -entry.confidence), 1):
                if (choice := _ask(entry, f"[{number}/{len(waiting)}]")) == "q":
                    break
                if choice != "s":
                    decide(entry.id, choice, input("Lesson: ").strip() if choice == "l" else None)
    left = sum(counts["pending"] for counts in memory.buckets(user).values())
    summary = f"Accepted {len(done['accepted'])}, rejected {len(done['rejected'])}, still pending {left}."
    _report(args, {**done, "pending": left}, summary)


def _forget(memory: Memory, user: User, args: argparse.Namespace) -> None:
    """Erase corrections with their repeats, or everything of one user."""
    if bool(args.ids) == args.all or (args.all and args.named is None):
        raise InputError("give the ids to forget, or else --all with --user or --team.")
    count = memory.forget_user(user) if args.all else 0
    for id in [memory.get(id, user).id for id in args.ids]:
        # It may have gone already, as a repeat of an earlier one.
        with suppress(InputError):
            count += memory.forget(id, user)
    _report(args, {"forgotten": count}, f"Forgot {count}.")


def _export(memory: Memory, user: User, args: argparse.Namespace) -> None:
    """Write corrections as JSON Lines."""
    if args.all_users and args.named is not None:
        raise InputError("give --all-users or name one, not both.")
    lines = memory.export(None if args.all_users else user)
    if args.file in (None, "-"):
        sys.stdout.buffer.writelines(line.encode() for line in lines)
        return
    if os.path.isfile(args.file) and not args.force:
        raise InputError(f"{args.file} exists. Use --force to replace it.")
    print(f"Exported {write_export(memory, args.file, lines)} to {args.file}.")


def _import(memory: Memory, user: User, args: argparse.Namespace) -> None:
    """Read an export, or a hermeneutic triples file."""
    result = memory.import_file(args.file, args.named)
    for cause in result.skipped[:20]:
        print(f"sayso: skipped {one_line(cause, 300)}", file=sys.stderr)
    data = {"added": result.added, "known": result.known, "skipped": result.skipped}
    _report(args, data, f"Added {result.added}, already known {result.known}, skipped {len(result.skipped)}.")
    _warn_if_unembedded(memory)


def _reindex(memory: Memory, user: User, args: argparse.Namespace) -> None:
    """Fetch the model if need be, and embed what lacks its vectors: for everyone, unless a user is named."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn

    columns = SpinnerColumn(), "Embedding", MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("", total=None)
        count = memory.reindex(args.named, everything=args.all, progress=lambda step: bar.advance(task, step))
    _report(args, {"embedded": count}, f"Embedded {count}.")
