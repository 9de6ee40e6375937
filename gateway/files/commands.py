"""The settings that say what to run and where, alike in the config, roles and hooks."""

import os
import re
from dataclasses import replace
from pathlib import Path

from gateway.files.nodes import Items, Scalar
from gateway.files.values import Value
from gateway.files.variables import NAME, Variables

_LIST_FORM = "Write the command as a list: [program, argument, ...]."


def read_path(value: Value, base: Path) -> Path | None:
    text = value.text()
    if not text:
        return None
    try:
        return Path(os.path.normpath(base / Path(text).expanduser()))
    except RuntimeError:
        value.fail(f"The home folder in {value.shown} is unknown. Write the whole path.")
        return None


def read_command(value: Value, base: Path) -> tuple[str, ...]:
    """A program and its arguments. A program written as a relative path is under `base`."""
    if isinstance(value.node, Items) and not value.node.items:
        value.fail(f"This names no program. {_LIST_FORM}")
    if isinstance(value.node, Scalar) and len(value.text().split()) > 1:
        value.fail(f"Commands run with no shell to split them. {_LIST_FORM}")
    items = value.items()
    if not items:
        return ()
    program = items[0].required(_LIST_FORM)
    if "/" in program:
        program = str(read_path(items[0], base))
    return (program, *(argument.verbatim() for argument in items[1:]))


def read_env(value: Value, variables: Variables) -> dict[str, str]:
    """Variables for a command. `${NAME}` works here, so that brain files need hold no secret."""
    env = {}
    for name, setting in replace(value, variables=variables).entries().items():
        if not re.fullmatch(NAME, name):
            setting.fail("Write `NAME: value`, with only letters, digits and _ in the name.")
        env[name] = setting.verbatim()
    return env
