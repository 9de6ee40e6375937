"""Talking to GitHub's runner: a step's outputs, and its lines in the log."""

import logging
import os
import secrets
from pathlib import Path

from sayso.cli import terminal


def set_output(name: str, value: str) -> None:
    # Nobody can guess the last line, so no value can end early and set another output.
    end = secrets.token_hex(16)
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as outputs:
        outputs.write(f"{name}<<{end}\n{terminal.harmless(value)}\n{end}\n")


def command(name: str, text: str) -> None:
    """The runner looks for commands all through a plain line, but not in a command's own text."""
    print(f"::{name}::{terminal.one_line(text).replace('%', '%25')}", flush=True)


class Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        command("warning", record.getMessage())
