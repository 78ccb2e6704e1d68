"""Read what git says of a commit, a push, a merge or a pull request."""

from __future__ import annotations

import re

_END = 100_000
_GIT = {
    "commit": (
        r"^\[[^\]\n]{1,200} [0-9a-f]{7,40}\]",
        r"nothing (?:added )?to commit|no changes added|Aborting commit|failed to write commit|hook (?:failed|exited)",
    ),
    "push": (
        r"^ ?[ +*] .{1,200} -> \S+|^Everything up-to-date",
        r"\[(?:remote )?rejected\]|failed to push|has no upstream branch|Could not read from remote",
    ),
    "pr": (r"^https?://\S{1,200}/(?:pull|merge_requests)/\d+", r"pull request create failed|already exists:"),
    "merge": (r"^Fast-forward|^Merge made|Merged pull request", r"^CONFLICT|merge failed|not mergeable"),
}


def git_outcome(act: str, output: str) -> tuple[bool, str] | None:
    """Whether git's output says that an act worked, with the line that says so, or None if it does not say."""
    if act not in _GIT:
        return None
    good, bad = (re.search(f"(?m)(?:{pattern}).*", output[-_END:]) for pattern in _GIT[act])
    # A commit that worked is often followed by a status that reads "nothing to commit".
    if good and (act == "commit" or not bad):
        return True, good[0].strip()
    return (False, bad[0].strip()) if bad else None
