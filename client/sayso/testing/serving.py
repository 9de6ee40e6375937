"""Running `sayso serve` for tests, from whichever installation has the server."""

import json
import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from sayso.errors import UsageError

START_SECONDS = 60

_WHAT_TO_DO = (
    "sayso.testing needs a real gateway. Put the server on PATH (`pipx install .` in a Sayso "
    "checkout), or set SAYSO_TEST_URL to a gateway that is kept for tests."
)


class Server:
    def __init__(self, folder: Path) -> None:
        self.url = ""
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, settings: Mapping[str, Any]) -> None:
        """In place of any that it started before, with an empty database."""
        self.stop()
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        port = _free_port()
        config = {**settings, "server": {"host": "127.0.0.1", "port": port}, "dataDir": "data"}
        (folder / "config.yaml").write_text(json.dumps(config, default=os.fspath))
        (folder / "brain").mkdir()
        for program in _programs():
            complaint = self._launch(program, folder)
            if complaint is None:
                self.url = f"http://127.0.0.1:{port}"
                return
            if "only sayso-client is installed" not in complaint:
                raise UsageError(
                    f"The test gateway did not start. `{program} serve` said:\n{complaint}"
                )
        raise UsageError(_WHAT_TO_DO)

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()  # nothing in it is worth draining
            self._process.communicate()
            self._process = None

    def _launch(self, program: Path, folder: Path) -> str | None:
        """Return None once it serves, or else what it said."""
        # The developer's own settings could name real bots or a real database.
        env = {name: os.environ[name] for name in ("PATH", "LANG", "HOME") if name in os.environ}
        log_path = folder / "gateway.log"
        with log_path.open("wb") as log:
            self._process = subprocess.Popen(
                [program, "serve", "--json", "--config", "config.yaml"],
                cwd=folder,
                env={**env, "XDG_STATE_HOME": str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        assert self._process.stdout is not None
        printed = _first_json(self._process.stdout)
        if "url" in printed:
            return None
        self.stop()
        said = log_path.read_text(errors="replace") + printed.get("error", {}).get("message", "")
        return said.strip() or f"nothing, in {START_SECONDS} seconds"


def _first_json(output: IO[bytes]) -> dict[str, Any]:
    """What a command prints first under `--json`, or nothing if it ends or stays silent."""
    printed = b""
    if select.select([output], [], [], START_SECONDS)[0]:
        for line in output:
            printed += line
            with suppress(ValueError):
                return dict(json.loads(printed))
    return {}


def _programs() -> list[Path]:
    """Every `sayso`, since the first is often that of `sayso-client`, which cannot serve."""
    folders = [str(Path(sys.executable).parent), *os.get_exec_path()]
    found = filter(None, (shutil.which("sayso", path=folder) for folder in folders))
    return list(dict.fromkeys(Path(program).absolute() for program in found))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port: int = listener.getsockname()[1]
        return port
