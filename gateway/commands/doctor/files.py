"""Checking what people wrote: the config and the brain."""

import shlex
import stat
from collections.abc import Iterator
from pathlib import Path

from gateway.app.deployment import Deployment
from gateway.commands.doctor.results import Check, Results
from gateway.files.problems import Problem, ProblemsError
from gateway.model.findings import Finding, failure, ok, warning
from gateway.text.counts import counted
from gateway.text.log_secrets import LOG_SECRETS


def check_files(config_path: Path | None, results: Results) -> Deployment | None:
    """None if the config cannot be used. A broken brain file leaves the rest to check."""
    try:
        deployment = Deployment.load(config_path, needs_brain=False)
    except ProblemsError as error:
        for problem in error.problems:
            results.add(Check.CONFIG, _as_finding(problem))
        return None
    config, path = deployment.config, deployment.config_path
    LOG_SECRETS.hide(*config.secrets)

    for problem in deployment.problems:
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
        roles, hooks = len(deployment.brain.roles), len(deployment.hooks)
        holds = f"{counted(roles, 'role')}, {counted(hooks, 'hook')}"
        results.add(Check.BRAIN, ok(f"{config.brain_dir}: {holds}."))
    return deployment


def _as_finding(problem: Problem) -> Finding:
    where = f"{problem.file}:{problem.line}" if problem.line else str(problem.file)
    message = ": ".join(filter(None, (where, problem.key and f"`{problem.key}`", problem.message)))
    return failure(message) if problem.is_error else warning(message)


def _check_privacy(dotenv: Path) -> Iterator[Finding]:
    if dotenv.is_file() and dotenv.stat().st_mode & stat.S_IRWXO:
        yield warning(f"Other users can open {dotenv}. Run: chmod 600 {shlex.quote(str(dotenv))}")
