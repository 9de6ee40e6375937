"""The gateway's processes, each restarted when it ends, and an HTTP client that rides that out."""

import asyncio
import json
import resource
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import count

import aiohttp

from tests.faults.storm.launcher import launch
from tests.faults.storm.waiting import until
from tests.support.gateway import free_port, token_of

CUT_OFF = (aiohttp.ClientError, ConnectionError)


class Replica:
    def __init__(self, gateway, number, sabotage):
        server = gateway.config["server"]
        port = free_port() if number else server["port"]
        config_path = gateway.folder / f"replica{number}.yaml"
        config_path.write_text(json.dumps({**gateway.config, "server": {**server, "port": port}}))
        self._folder, self._sabotage = gateway.folder, sabotage
        self._env = gateway.env(
            SAYSO_CONFIG=str(config_path), TMPDIR=str(gateway.folder / "home"), REPLICA=str(number)
        )
        self.url = f"http://127.0.0.1:{port}"
        self.log_path = gateway.folder / f"replica{number}.log"
        self.serving = False
        self.deaths = []  # the exit codes of those that had been serving, and were not killed
        self._process = None

    async def keep_running(self, http):
        """A start may fail, as it does while the database is away."""
        while True:
            self._process = launch(
                ["serve"], self._folder, self._env, self.log_path, self._sabotage
            )
            try:
                while self._process.is_alive():
                    if not self.serving:
                        await self._look(http)
                    await asyncio.sleep(0.05)
                if self.serving:
                    self.deaths.append(self._process.exitcode)
            finally:
                self.kill()
                self._process.close()

    async def run_command(self, *command):
        """Run `sayso ...` beside it, with its config. Returns the exit code and the output."""
        output = self._folder / f"{command[0]}.log"
        with closing(launch(list(command), self._folder, self._env, output)) as process:
            await asyncio.to_thread(process.join)
            return process.exitcode, output.read_text()

    async def _look(self, http):
        with suppress(*CUT_OFF):
            async with http.get(f"{self.url}/healthz") as response:
                self.serving = response.ok

    def kill(self):
        self.serving = False
        self._process.kill()
        self._process.join()

    def limit_file_size(self, most):
        """Make it fail to write beyond this offset in any file. None lifts the limit."""
        if self._process.is_alive():
            _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
            limits = (hard if most is None else most, hard)
            with suppress(ProcessLookupError):
                resource.prlimit(self._process.pid, resource.RLIMIT_FSIZE, limits)


@dataclass
class Answer:
    status: int
    body: dict


async def _body_of(response):
    """A gate may send its one message as an event stream."""
    text = await response.text()
    if response.content_type == "text/event-stream":
        text = text.rpartition("data: ")[2]
    return json.loads(text)


class Fleet:
    def __init__(self, gateway, plan, http):
        self.replicas = [Replica(gateway, n, plan.sabotage) for n in range(plan.replicas)]
        self.http = http
        self.unavailable = 0  # calls that were refused because the database failed
        self._turns = count()

    async def serving(self):
        await until(lambda: all(each.serving for each in self.replicas), "every gateway to serve")

    async def next_url(self):
        """Each call goes to the next replica that is up, as through a load balancer."""
        serving = await until(lambda: [each for each in self.replicas if each.serving], "a gateway")
        return serving[next(self._turns) % len(serving)].url

    async def call(self, method, path, body=None, *, by, headers=None):
        """Try until there is an answer that is not "try again". `by` is a key or an agent."""
        token = by["token"] if isinstance(by, dict) else token_of(by)
        headers = {"Authorization": f"Bearer {token}", **(headers or {})}

        async def attempt():
            url = await self.next_url() + path
            with suppress(*CUT_OFF):
                async with self.http.request(method, url, json=body, headers=headers) as response:
                    if response.status != 503:
                        return Answer(response.status, await _body_of(response))
                    self.unavailable += 1
            await asyncio.sleep(0.1)
            return None

        return await until(attempt, f"an answer to {method} {path}")
