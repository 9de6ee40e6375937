"""A real gateway on loopback, with its own config, brain and data in a temporary folder."""

import asyncio
import json
import os
import signal
import socket
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import httpx

from gateway.app.loaded_config import LoadedConfig
from gateway.app.running import running
from gateway.features.monitoring.configs import file_digest
from gateway.features.monitoring.sql import ConfigReports
from gateway.infra.config.files import SavedConfig
from tests.support.economies import lay_empty_database
from tests.support.waiting import until

SAYSO = str(Path(sys.executable).with_name("sayso"))

OWNERS = ("ada", "bob")
LISTED = (*OWNERS, "cleo", "dan")
ASKING_KEYS = ("ci", "other")


def token_of(key):
    return f"{key}-0123456789abcdef-test"


def _ports_of(worker):
    """Each test worker has its own, below those that the system hands out by itself.

    A gateway's port lies unused while it starts or restarts, and nothing else may take it then.
    """
    ports = range(12_000 + worker % 20 * 1000, 13_000 + worker % 20 * 1000)
    return islice(cycle(ports), os.getpid() % len(ports), None)


# Outside pytest, as in `make faults`, take the last ones: the tests may be running too.
_WORKER = os.environ.get("PYTEST_XDIST_WORKER", "gw0" if "PYTEST_VERSION" in os.environ else "gw19")
_PORTS = _ports_of(int(_WORKER.removeprefix("gw")))


def free_port():
    for port in islice(_PORTS, 1000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("none of this worker's ports is free")


@dataclass
class Ran:
    code: int
    out: str
    err: str


class Gateway:
    """Change `config` and `write` brain files, then `start` or `spawn` it.

    The keys `ci` and `other` ask. Each listed person has a key of their own name.
    """

    def __init__(self, folder, chats=(), database=""):
        self.folder = folder
        self.chats = chats
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.config_path = folder / "config.yaml"
        self.log_path = folder / "gateway.log"
        self.config = {
            "server": {"port": port, "publicUrl": self.url, "drainSeconds": 3},
            "dataDir": "data",
            "database": database,
            "brain": "brain",
            "people": [self._person(name) for name in LISTED],
            "bots": [chat.bot_config(self.url) for chat in chats],
            "keys": [{"name": name, "token": token_of(name)} for name in ASKING_KEYS]
            + [{"name": name, "token": token_of(name), "person": name} for name in LISTED],
        }
        # It speaks plain HTTP, and loading the certificates would slow every test.
        self.http = httpx.AsyncClient(base_url=self.url, trust_env=False, verify=False, timeout=60)
        self.program = SAYSO  # what `spawn` and `cli` run
        self.process = None
        self.ctx = None  # of a gateway that runs in this process
        self._running = AsyncExitStack()
        (folder / "brain").mkdir(parents=True, exist_ok=True)

    def _person(self, name):
        accounts = {chat.platform: chat.users[name] for chat in self.chats}
        return {"name": name, "owner": name in OWNERS, **accounts}

    def add_key(self, name, **settings):
        self.config["keys"].append({"name": name, "token": token_of(name), **settings})

    def write(self, path, text):
        """Write a file of the brain directory."""
        target = self.folder / "brain" / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8")
        return target

    def write_config(self, text=None):
        draft = self.config_path.with_suffix(".draft")
        draft.write_text(json.dumps(self.config, indent=2) if text is None else text)
        draft.replace(self.config_path)

    async def reload(self, text=None):
        """Save `config`, which you have changed, or else `text`, and wait until it is in force."""
        async with self.saving():
            self.write_config(text)

    @asynccontextmanager
    async def saving(self):
        """Change the config or its `.env` in the block. It ends once the gateway has read them."""
        before = SavedConfig.read(self.config_path)
        times_read = self._times_read() if self.process else 0
        yield
        saved = SavedConfig.read(self.config_path)
        if not self.process:
            await until(lambda: self._has_read(saved), "the saved config")
        elif saved != before:
            await until(lambda: self._times_read() > times_read, "the saved config")

    def _times_read(self):
        return self.log_path.read_text().count("Read the saved config")

    async def _has_read(self, saved):
        reports = await self.ctx.read(lambda it: ConfigReports(it.db).of_running_gateways())
        ours = (it for it in reports if it.gateway.endswith(f":{self.ctx.config.server.port}"))
        return any(report.file_digest == file_digest(saved, self.ctx.cipher) for report in ours)

    async def start(self, ready=True, **options):
        """Run it in this process, which is quick. It still listens on a real socket."""
        self.write_config()
        loaded = LoadedConfig.load(self.config_path, allows_leavers=True)
        if not (loaded.config.database or loaded.config.data_dir.exists()):
            lay_empty_database(loaded.config.data_dir)
        self.ctx = await self._running.enter_async_context(running(loaded, **options))
        if ready:
            await until(lambda: self._answers("/readyz"), "the gateway and its bots")
        return self

    async def spawn(self, *options, ready=True, migrated=True, **env):
        """Run `sayso serve` as a process of its own, logging to `log_path`.

        Its first start finds an empty SQLite database, or without `migrated`, must make one.
        """
        self.write_config()
        data_dir = self.folder / "data"
        uses_it = self.config.get("dataDir") == "data" and not self.config.get("database")
        if migrated and uses_it and not data_dir.exists():
            lay_empty_database(data_dir)
        with self.log_path.open("ab") as log:
            self.process = await asyncio.create_subprocess_exec(
                self.program,
                "serve",
                *options,
                env=self.env(**env),
                stdout=log,
                stderr=log,
                cwd=self.folder,
            )
        await until(lambda: self._answers("/readyz" if ready else "/healthz"), "the gateway")
        return self

    async def _answers(self, path):
        assert self.process is None or self.process.returncode is None, self.log_path.read_text()
        try:
            return (await self.http.get(path)).is_success
        except httpx.TransportError:
            return False

    async def kill(self):
        await self._end_process(signal.SIGKILL)

    async def stop(self):
        await self._running.aclose()
        await self._end_process(signal.SIGTERM)

    async def _end_process(self, how):
        if self.process and self.process.returncode is None:
            self.process.send_signal(how)
            await self.process.wait()
        self.process = None

    async def close(self):
        await self.kill()
        await self.stop()
        await self.http.aclose()

    def env(self, **extra):
        """A user's environment, with a home folder of its own."""
        home = self.folder / "home"
        home.mkdir(exist_ok=True)
        base = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
        return {**base, "SAYSO_CONFIG": str(self.config_path), **extra}

    async def begin_cli(self, *args, by="ci", **env):
        """Start `sayso ...` with the key `by`, or with none, and return the process."""
        if by:
            env = {"SAYSO_URL": self.url, "SAYSO_TOKEN": token_of(by), **env}
        pipe = asyncio.subprocess.PIPE
        return await asyncio.create_subprocess_exec(
            self.program, *args, env=self.env(**env), stdin=pipe, stdout=pipe, stderr=pipe, cwd="/"
        )

    async def cli(self, *args, by="ci", **env):
        process = await self.begin_cli(*args, by=by, **env)
        out, err = await process.communicate(b"")
        return Ran(process.returncode, out.decode(), err.decode())

    async def call(self, method, path, body=None, *, by="ci", headers=None, **params):
        """Call the API. `by` is a key's name, or an agent as `register` returned it."""
        token = by["token"] if isinstance(by, dict) else token_of(by)
        headers = {"Authorization": f"Bearer {token}", **(headers or {})}
        return await self.http.request(
            method, path, json=body, headers=headers, params=params or None
        )

    async def _json(self, status, method, path, body=None, **options):
        response = await self.call(method, path, body, **options)
        assert response.status_code == status, response.text
        return response.json()

    async def open(self, body, by="ci"):
        return await self._json(201, "POST", "/v1/requests", body, by=by)

    async def approval(self, title="Deploy v2?", by="ci", **fields):
        return await self.open({"kind": "approval", "title": title, **fields}, by)

    async def question(self, question="Which region?", options=None, by="ci", **fields):
        asked = {"question": question}
        if options:
            asked["options"] = [{"label": label} for label in options]
        return await self.open({"kind": "question", "questions": [asked], **fields}, by)

    async def register(self, name, by="ci", **fields):
        return await self._json(201, "POST", "/v1/agents", {"name": name, **fields}, by=by)

    async def read(self, row, by="ada"):
        return await self._json(200, "GET", f"/v1/requests/{row['hitlId']}", by=by)

    async def decided(self, row, by="ada"):
        row = await self._json(200, "GET", f"/v1/requests/{row['hitlId']}", by=by, wait=30)
        assert row["requestStatus"] != "pending"
        return row

    async def delivery(self, row, state):
        """Wait until the request's delivery is in this state, and return the row."""

        async def reached():
            current = await self.read(row)
            return current if current["delivery"]["state"] == state else None

        return await until(reached, f"delivery to be {state}")

    async def answer(self, row, response, by="ada"):
        return await self.call("POST", f"/v1/requests/{row['hitlId']}/answer", response, by=by)

    async def approve(self, row, by="ada"):
        return await self.answer(row, {"actionId": "approve"}, by)

    async def approved(self, title="Deploy v2?", by="ci", **fields):
        reply = await self.approve(await self.approval(title, by, **fields))
        assert reply.status_code == 200, reply.text
        return reply.json()

    async def claim(self, row, operation=None, by="ci", headers=None, **body):
        path = f"/v1/requests/{row['hitlId']}/claim"
        return await self.call(
            "POST", path, {"operation": operation, **body}, by=by, headers=headers
        )

    async def report(self, row, by="ci", headers=None, **body):
        path = f"/v1/requests/{row['hitlId']}/result"
        return await self.call("POST", path, body, by=by, headers=headers)

    async def comment(self, row, text, by="ada", headers=None, **body):
        path = f"/v1/requests/{row['hitlId']}/comments"
        return await self.call("POST", path, {"text": text, **body}, by=by, headers=headers)

    async def cancel(self, row, by="ci", **body):
        return await self.call("POST", f"/v1/requests/{row['hitlId']}/cancel", body, by=by)
