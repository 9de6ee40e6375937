"""Starting `sayso serve` hundreds of times.

Most of a start is imports. So each gateway is forked from a process that has imported the code,
and run none of it.
"""

import multiprocessing
import os
import sys

from sayso.cli import main
from tests.faults.storm.sabotage import SABOTAGES

PRELOADED = [
    __name__,
    "gateway.app.running",
    "gateway.app.commands.execution",
    "gateway.app.commands.audit_actions",
    "gateway.frontends.gates.connection",
    "gateway.frontends.gates.protocol",
    "gateway.infra.db.postgres",
    "gateway.infra.db.sqlite",
    "adapters.telegram.surface",
    "adapters.slack.surface",
    "psycopg",
    "sqlalchemy.dialects.postgresql.psycopg",
    "httpcore",
    "httpcore2",
    "anyio._backends._asyncio",
    "pytest",  # a child imports its parent's main script
]


def launch(command, folder, env, log_path, sabotage=None):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    args = (command, folder, env, log_path, sabotage)
    process = context.Process(target=_run, args=args, daemon=True)
    process.start()
    return process


def _run(command, folder, env, log_path, sabotage):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    with log_path.open("ab") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    if sabotage:
        SABOTAGES[sabotage](folder)
    sys.exit(main(command))
