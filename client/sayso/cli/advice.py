"""What to do next about an error, in the command line's terms."""

import re
from collections.abc import Collection, Sequence

from sayso.cli.parser import FIELD, Parser
from sayso.errors import ForbiddenError, InvalidInputError, NotFoundError, SaysoError

_DECIDING = ("sayso answer", "sayso escalate")
_NEEDS_A_PERSON = ("separation", "human_only")
# Words that people try, and that no spelling check would lead to the command.
_MEANT = {
    "approve": "answer ID approve",
    "deny": "answer ID deny",
    "help": "--help",
    "start": "serve",
    "status": "doctor",
    "version": "--version",
}


def after_error(error: SaysoError, command: Parser) -> str:
    """Empty where the error's own message says it all."""
    if isinstance(error, NotFoundError) and command.prog == "sayso mcp":
        return "Check its name under `gates` in the config, and check SAYSO_URL."
    if isinstance(error, NotFoundError):
        lister = "sayso grants list" if command.prog.startswith("sayso grants") else "sayso list"
        return f"Check the id with `{lister}`, and check SAYSO_URL."
    if isinstance(error, ForbiddenError) and error.detail.get("rule") in _NEEDS_A_PERSON:
        if command.prog in _DECIDING:
            return "Set SAYSO_TOKEN to a person's key that may, or answer in chat or the web inbox."
        return "Change SAYSO_TOKEN."
    if isinstance(error, InvalidInputError) and error.param:
        # The gateway names its own field, such as expiresInMs, which nobody typed.
        name = re.sub(r"[A-Z]", lambda capital: f"_{capital[0].lower()}", error.param)
        if flag := command.flag_for(FIELD + name) or command.flag_for(name):
            return f"See {flag} in `{command.prog} --help`."
    return ""


def after_os_error(error: OSError) -> str:
    if error.filename:
        return f"Cannot use {error.filename}: {error.strerror}. Check that path, as this user."
    return f"{error.strerror or error}. Check where the output goes, and that the disk has room."


def about_unknown_command(name: str, words: Sequence[str], known: Collection[str]) -> str:
    import difflib

    later = next((word for word in words if word in known), None)
    if later and words[0].startswith("-"):
        return f"Options go after the command, as in `sayso {later} --OPTION VALUE`."
    close = difflib.get_close_matches(name, known, n=1)
    meant = _MEANT.get(name) or next(iter(close), None)
    advice = f"Did you mean `sayso {meant}`?" if meant else "See `sayso --help`."
    return f"There is no command {name!r}. {advice}"
