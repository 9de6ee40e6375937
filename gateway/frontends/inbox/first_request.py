"""A command that sends this gateway a first request, as it must be typed on this machine."""

import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from gateway.model.settings import Config, Server


@dataclass(frozen=True, slots=True)
class FirstCommand:
    line: str
    needs: str | None = None  # what must be done before it works


def first_command(config: Config) -> FirstCommand:
    line = f'{program()} confirm "Deploy v2?"'
    if config.has_local_key:
        return FirstCommand(line)
    if config.server.local_url != Server().local_url:
        line = f"SAYSO_URL={shlex.quote(config.server.local_url)} {line}"
    asking = next((key.name for key in config.keys if key.asks), None)
    if asking is None:
        needs = "First add a key with no `person` or `supervisor`, and export it as SAYSO_TOKEN."
        return FirstCommand(line, needs)
    return FirstCommand(line, f"First export SAYSO_TOKEN, set to the token of the key `{asking}`.")


def program() -> str:
    """After `make run` the command is in a virtual environment, which is not on PATH."""
    ours, on_path = Path(sys.executable).with_name("sayso"), shutil.which("sayso")
    if not ours.exists() or (on_path and ours.samefile(on_path)):
        return "sayso"
    return shlex.quote(str(ours))
