"""Running every check in order, with those of this machine's files and programs."""

import os
import shlex
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gateway.app.commands.doctor.bots import (
    chats_in_use,
    check_bots,
    check_system_messages,
)
from gateway.app.commands.doctor.config_in_force import check_what_a_broken_config_left
from gateway.app.commands.doctor.database import check_database
from gateway.app.commands.doctor.gates import check_gates
from gateway.app.commands.doctor.groups import check_groups
from gateway.app.commands.doctor.results import Check, Results
from gateway.app.commands.doctor.server import check_gateway
from gateway.app.loaded_config import LoadedConfig
from gateway.infra.config.problems import Problem, ProblemsError
from gateway.infra.processes.run import search_path
from gateway.infra.text.redaction import LOG_SECRETS
from gateway.infra.text.units import counted
from gateway.ports.setup import Finding, failure, ok, skipped, warning
from hooks.hook import RunCommand
from sayso.claude_code.checkup import Checkup

_LONGEST_FIRST_LINE = 256


@dataclass(frozen=True)
class _Command:
    subject: str
    program: str
    env: Mapping[str, str] = field(default_factory=dict)
    workdir: Path | None = None


async def examine(config_path: Path | None, listen_seconds: int) -> Results:
    results = Results()
    _check_claude_code(results)
    loaded = _check_files(config_path, results)
    if loaded is None:
        check_what_a_broken_config_left(config_path, results)
        for check in Check:
            if not results.has(check):
                results.add(check, skipped("Mend the config first."))
        return results

    config = loaded.config
    is_served = check_database(loaded, results)
    gateway = await check_gateway(config, is_served, results)
    chats = chats_in_use(loaded)
    unusable = await check_bots(config, chats, gateway, listen_seconds, results)
    await check_groups(config, is_served, results)
    results.add(Check.SYSTEM_MESSAGES, *check_system_messages(loaded, unusable))
    _check_commands(loaded, results)
    check_gates(config, is_served, results)
    return results


def _check_files(config_path: Path | None, results: Results) -> LoadedConfig | None:
    """None if the config cannot be used. A broken brain file leaves the rest to check."""
    try:
        loaded = LoadedConfig.load(config_path, needs_brain=False, allows_leavers=True)
    except ProblemsError as error:
        for problem in error.problems:
            results.add(Check.CONFIG, _as_finding(problem))
        return None
    config, path = loaded.config, loaded.config_path
    LOG_SECRETS.hide(*config.secrets)

    for problem in loaded.problems:
        in_config = problem.file == path or problem.file.name in (".env", "environment")
        results.add(Check.CONFIG if in_config else Check.BRAIN, _as_finding(problem))
    if path is None:
        advice = "Run `sayso init`, or name yours with --config or SAYSO_CONFIG."
        results.add(Check.CONFIG, warning(f"There is no config.yaml here. {advice}"))
    else:
        results.add(Check.CONFIG, *_check_privacy(path.with_name(".env")))
    if not results.has(Check.CONFIG):
        results.add(Check.CONFIG, ok(str(path)))
    if not results.has(Check.BRAIN):
        roles, hooks = len(loaded.brain.roles), len(loaded.hooks)
        holds = f"{counted(roles, 'role')}, {counted(hooks, 'hook')}"
        results.add(Check.BRAIN, ok(f"{config.brain_dir}: {holds}."))
    return loaded


def _as_finding(problem: Problem) -> Finding:
    where = f"{problem.file}:{problem.line}" if problem.line else str(problem.file)
    message = ": ".join(filter(None, (where, problem.key and f"`{problem.key}`", problem.message)))
    return failure(message) if problem.is_error else warning(message)


def _check_privacy(dotenv: Path) -> Iterator[Finding]:
    if dotenv.is_file() and dotenv.stat().st_mode & stat.S_IRWXO:
        yield warning(f"Other users can open {dotenv}. Run: chmod 600 {shlex.quote(str(dotenv))}")


def _check_commands(loaded: LoadedConfig, results: Results) -> None:
    for command in _commands(loaded):
        results.add(Check.COMMANDS, _check_command(command), subject=command.subject)
    if not results.has(Check.COMMANDS):
        results.add(Check.COMMANDS, ok("No hook or role runs one."))


def _commands(loaded: LoadedConfig) -> Iterator[_Command]:
    for hook in loaded.hooks.values():
        if isinstance(hook.action, RunCommand):
            yield _Command(f"hook {hook.name}", hook.action.command[0], hook.env)
    for role in loaded.brain.roles.values():
        if not role.webhook and (run := role.run or loaded.config.default_run):
            by_default = "" if role.run else " (defaultRun)"
            yield _Command(f"role {role.name}{by_default}", run[0], role.env, role.workdir)
    for name, gate in loaded.config.gates.items():
        if (server := gate.server).command:
            yield _Command(f"gate {name}", server.command[0], server.env, server.workdir)


def _check_command(command: _Command) -> Finding:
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


def _check_claude_code(results: Results) -> None:
    checkup = Checkup()
    if not checkup.installed:
        results.add(Check.CLAUDE_CODE, skipped("This user and this folder have no hook."))
        return
    places = [f"The hook is in {settings.path}." for settings in checkup.installed.values()]
    results.add(Check.CLAUDE_CODE, *map(ok, [*places, *checkup.notes()]))
    results.add(Check.CLAUDE_CODE, *map(warning, checkup.warnings()))
