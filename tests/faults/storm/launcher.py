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
    "gateway.infra.db.postgres",
    "gateway.infra.db.sqlite",
    "adapters.telegram.surface",
    "adapters.slack.surface",
    "psycopg",
    "sqlalchemy.dialects.postgresql.psycopg",
    "httpcore",
    "anyio._backends._asyncio",
    "pytest",  # a child imports its parent's main script
]


def launch(folder, env, log_path, sabotage):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    process = context.Process(target=_serve, args=(folder, env, log_path, sabotage), daemon=True)
    process.start()
    return process


def _serve(folder, env, log_path, sabotage):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    with log_path.open("ab") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    if sabotage:
        SABOTAGES[sabotage](folder)
    sys.exit(main(["serve"]))
