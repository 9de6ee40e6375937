"""Checking that the commands of hooks and roles could start. None is run."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gateway.app.deployment import Deployment
from gateway.commands.doctor.results import Check, Results
from gateway.model.findings import Finding, failure, ok
from gateway.processes.jobs import search_path
from hooks.hook import RunCommand

_LONGEST_FIRST_LINE = 256


@dataclass(frozen=True)
class _Command:
    of: str
    program: str
    env: Mapping[str, str] = field(default_factory=dict)
    workdir: Path | None = None


def check_commands(deployment: Deployment, results: Results) -> None:
    for command in _commands(deployment):
        results.add(Check.COMMANDS, _check(command), subject=command.of)
    if not results.has(Check.COMMANDS):
        results.add(Check.COMMANDS, ok("No hook or role runs one."))


def _commands(deployment: Deployment) -> Iterator[_Command]:
    for hook in deployment.hooks.values():
        if isinstance(hook.action, RunCommand):
            yield _Command(f"hook {hook.name}", hook.action.command[0], hook.env)
    for role in deployment.brain.roles.values():
        if not role.webhook and (run := role.run or deployment.config.default_run):
            by_default = "" if role.run else " (defaultRun)"
            yield _Command(f"role {role.name}{by_default}", run[0], role.env, role.workdir)


def _check(command: _Command) -> Finding:
    if command.workdir and (why := _why_not_entered(command.workdir)):
        return failure(why)
    path = command.env.get("PATH", search_path())
    found = shutil.which(command.program, path=path)
    if found is None:
        return failure(_why_not_found(command.program))
    interpreter = _interpreter_of(Path(found))
    if interpreter and not shutil.which(interpreter, path=path):
        return failure(
            f"{found} needs {interpreter!r}, which is not there. Install it, or correct the #! "
            "line, which must not end in a carriage return."
        )
    return ok(found)


def _why_not_entered(folder: Path) -> str | None:
    with suppress(PermissionError):
        if not folder.is_dir():
            return f"There is no folder {folder}. Create it, or correct `workdir`."
    if not os.access(folder, os.X_OK):
        return f"This user cannot enter {folder}. Check its permissions, or correct `workdir`."
    return None


def _why_not_found(program: str) -> str:
    if "/" not in program:
        return f"{program} is not on PATH. Install it, or write its whole path."
    if os.path.isfile(program):  # noqa: PTH113 - Path raises for a folder that cannot be entered
        return f"{program} is not executable. Run: chmod +x {shlex.quote(program)}"
    return f"There is no program at {program}. Put it there, or correct the path."


def _interpreter_of(script: Path) -> str | None:
    first_line = b""
    with suppress(OSError), script.open("rb") as file:  # a program need not be readable
        first_line = file.readline(_LONGEST_FIRST_LINE)
    if not first_line.startswith(b"#!"):
        return None
    line = os.fsdecode(first_line[2:]).rstrip("\n").replace("\t", " ")
    words = [word for word in line.split(" ") if word]
    is_through_env = len(words) == 2 and Path(words[0]).name == "env"
    return words[1] if is_through_env else next(iter(words), None)
