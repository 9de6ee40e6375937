"""The list of commands in `sayso --help`, by purpose."""

import textwrap
from collections.abc import Mapping

WIDTH = 80
NAME_WIDTH = 18
GROUPS = {
    "get started": ("demo", "init", "serve", "login", "doctor", "slack-manifest"),
    "ask": ("confirm", "run", "ask", "wait"),
    "prove an approval": ("claim", "verify"),
    "read and decide": (
        "list",
        "show",
        "answer",
        "comment",
        "bulk",
        "escalate",
        "reassign",
        "cancel",
        "grants",
        "report",
    ),
    "connect an agent": ("claude-code", "mcp", "ask-user"),
    "look after the gateway": (
        "check",
        "hooks",
        "route",
        "rules",
        "sessions",
        "export",
        "audit",
        "backup",
        "after-restore",
        "signing-keys",
    ),
}

INTRODUCTION = "Put a question to a person, and act on the answer."
EPILOG = """\
`sayso COMMAND --help` has a command's options, and examples.

SAYSO_URL and SAYSO_TOKEN name the gateway and your key. With neither set,
commands use the gateway that you last started on this machine with no `keys`.

exit codes: 0 approved or answered, 77 decided otherwise, 75 expired, lapsed or
cancelled, 69 gateway unreachable, 2 bad usage, 1 refused by the gateway;
`sayso run` exits with its command's code once that has started"""


def describe(summaries: Mapping[str, str]) -> str:
    """Only what is installed is listed. Another package's commands come last."""
    placed = {name for names in GROUPS.values() for name in names}
    groups = {**GROUPS, "other": tuple(name for name in summaries if name not in placed)}
    sections = [INTRODUCTION]
    for purpose, names in groups.items():
        if entries := [_entry(name, summaries[name]) for name in names if name in summaries]:
            sections.append("\n".join([f"{purpose}:", *entries]))
    return "\n\n".join(sections)


def _entry(name: str, summary: str) -> str:
    start = f"  {name} ".ljust(NAME_WIDTH)
    return textwrap.fill(summary, WIDTH, initial_indent=start, subsequent_indent=" " * NAME_WIDTH)
