"""`sayso check`: every mistake in the config and the brain, or else what is set up."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gateway.app.commands.options import add_config_option
from sayso.cli.parser import add_examples
from sayso.cli.terminal import print_json, print_text

if TYPE_CHECKING:
    from gateway.app.loaded_config import LoadedConfig
    from gateway.infra.config.problems import Problem


SUMMARY = "report every mistake in the config and the brain directory"


def configure(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    add_examples(
        parser,
        "sayso check && sayso serve",
        then="It reads only files. `sayso doctor` also tries the database and the bots.",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.app.loaded_config import LoadedConfig
    from gateway.infra.config.problems import ProblemsError

    try:
        loaded = LoadedConfig.load(args.config)
        problems, setup = loaded.problems, _setup(loaded)
    except ProblemsError as error:
        problems, setup = error.problems, None

    if args.json:
        rows = [_as_json(problem) for problem in problems]
        print_json({"ok": setup is not None, "problems": rows, "setup": setup})
    else:
        print_text(
            "\n".join([*map(str, problems), *_setup_lines(setup or {}), _summary_line(problems)])
        )
    return 0 if setup else 1


def _as_json(problem: "Problem") -> dict[str, Any]:
    shown = {name: getattr(problem, name) for name in ("line", "key", "message", "severity")}
    return {"file": str(problem.file), **shown}


def _setup(loaded: "LoadedConfig") -> dict[str, Any]:
    config = loaded.config
    return {
        "config": str(loaded.config_path or "none, so the defaults apply"),
        "address": config.server.url,
        "database": "PostgreSQL" if config.database else f"SQLite in {config.data_dir}",
        "people": [person.name + (" (owner)" if person.owner else "") for person in config.people],
        "bots": [
            f"{bot.name} ({bot.platform}, {bot.mode if bot.on else 'off: no token'})"
            for bot in config.bots
        ],
        "keys": [key.name + (f" (as {key.person})" if key.person else "") for key in config.keys],
        "webhooks": list(config.webhooks),
        "rules": [rule.name for rule in config.rules],
        "brain": str(config.brain_dir),
        "roles": list(loaded.brain.roles),
        "hooks": list(loaded.hooks),
    }


def _setup_lines(setup: dict[str, Any]) -> list[str]:
    lines = []
    for label, value in setup.items():
        text = ", ".join(value) if isinstance(value, list) else value
        lines.append(f"{label:<10}{text or 'none'}")
    return lines


def _summary_line(problems: Sequence["Problem"]) -> str:
    from gateway.infra.text.units import findings

    errors = sum(problem.is_error for problem in problems)
    return findings({"error": errors, "warning": len(problems) - errors})
