"""A stand-in for GitHub's runner, which runs the steps of `action.yml` as they are written."""

import asyncio
import json
import os
import re
import signal
import sys
import tempfile
from pathlib import Path

from ruamel.yaml import YAML

from tests.support.gateway import token_of
from tests.support.waiting import PATIENCE, until

ROOT = Path(__file__).parents[2]
ACTION = YAML(typ="safe").load(ROOT / "action.yml")
SHA = "0123456789abcdef0123456789abcdef01234567"

_EXPRESSION = re.compile(r"\$\{\{ (.*?) \}\}")
_OUTPUT = re.compile(r"([\w-]+)(?:=([^\n]*)|<<([^\n]+)\n(.*?)\n\3)\n", re.DOTALL)


class Job:
    """One job, which an outsider started with a push. Change `env` and `event` before it runs."""

    def __init__(self, gateway, folder):
        self.gateway = gateway
        self.workspace, self.temp = folder / "work space", folder / "runner temp"
        self.workspace.mkdir(parents=True)
        self.temp.mkdir()
        self.installs = False  # Installing takes seconds, so most tests use this Python's client.
        self.event = {}
        self.env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_ACTOR": "outsider",
            "GITHUB_TRIGGERING_ACTOR": "outsider",
            "GITHUB_EVENT_NAME": "push",
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_JOB": "deploy",
            "GITHUB_REF": "refs/heads/main",
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_RUN_ID": "42",
            "GITHUB_SERVER_URL": "https://github.example",
            "GITHUB_SHA": SHA,
            "GITHUB_WORKFLOW": "Release",
        }
        self.context = {
            "vars.SAYSO_URL": gateway.url,
            "secrets.SAYSO_TOKEN": token_of("ci"),
            "github.sha": SHA,
        }
        self.code = 0  # of the first step that failed
        self.log = ""
        self.outputs = {}  # of the action
        self.process = None  # of the step that is running
        self._running = None

    def start(self, steps):
        self._running = asyncio.create_task(self._run_steps(steps))
        return self

    def ask(self, **inputs):
        """Start a job whose one step is the action. Write `not_by` for `not-by`."""
        given = {"url": self.gateway.url, "token": token_of("ci"), "title": "Deploy?", **inputs}
        named = {name.replace("_", "-"): value for name, value in given.items()}
        self._running = asyncio.create_task(self._use_action(named))
        return self

    async def request(self, patience=PATIENCE):
        """Wait until the action is waiting, and return its request."""
        await until(
            lambda: "Waiting for" in self.log or self._running.done(), "it to ask", patience
        )
        waiting = re.search(r"Waiting for (\S+)\.", self.log)
        assert waiting, self.log
        return await self.gateway.read({"hitlId": waiting[1]}, by="ci")

    async def ended(self):
        await self._running
        return self.code

    def commands(self):
        """Those that the runner would obey. It finds the older form anywhere in a plain line."""
        found = (
            re.match(r"\s*::([\w-]+).*?::(.*)", line) or re.search(r"##\[([\w-]+).*?\](.*)", line)
            for line in re.split(r"[\r\n]", self.log)
        )
        return [command.groups() for command in found if command]

    def kill(self):
        if self.process and self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)

    async def _run_steps(self, steps, context=None):
        context = self.context if context is None else context
        for step in steps:
            if not self._should_run(step.get("if", "success()"), context):
                continue
            if "uses" in step:
                outputs = await self._use_action(self._filled(step["with"], context))
            elif step.get("id") == "install" and not self.installs:
                outputs = {"python": sys.executable}
            else:
                outputs = await self._run(step["run"], self._filled(step.get("env", {}), context))
            context |= {f"steps.{step.get('id')}.outputs.{it}": outputs[it] for it in outputs}

    async def _use_action(self, given):
        assert given.keys() <= ACTION["inputs"].keys()
        Path(self.env["GITHUB_EVENT_PATH"]).write_text(json.dumps(self.event))
        inputs = {name: it.get("default", "") for name, it in ACTION["inputs"].items()} | given
        context = {f"inputs.{name}": value for name, value in inputs.items()}
        await self._run_steps(ACTION["runs"]["steps"], context)
        values = {name: it["value"] for name, it in ACTION["outputs"].items()}
        self.outputs = self._filled(values, context)
        return self.outputs

    async def _run(self, script, env):
        assert "${{" not in script, "Only the environment may carry a value to the shell."
        folder = Path(tempfile.mkdtemp(dir=self.temp))
        (folder / "step.sh").write_text(script)
        (folder / "output").touch()
        self.process = await asyncio.create_subprocess_exec(
            *("bash", "--noprofile", "--norc", "-eo", "pipefail", folder / "step.sh"),
            env={**self.env, **env, "GITHUB_OUTPUT": str(folder / "output")},
            cwd=self.workspace,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            start_new_session=True,
        )
        async for line in self.process.stdout:
            self.log += line.decode()
        code = await self.process.wait()
        self.code = self.code or code
        written = (folder / "output").read_bytes().decode()
        assert _OUTPUT.sub("", written) == ""
        return {name: line or lines for name, line, _, lines in _OUTPUT.findall(written)}

    def _should_run(self, condition, context):
        terms = condition.split(" && ")
        holds = (bool(self._value(it.lstrip("!"), context)) != it.startswith("!") for it in terms)
        return all(holds) and ("always()" in terms or self.code == 0)

    def _filled(self, values, context):
        return {
            name: _EXPRESSION.sub(lambda found: self._value(found[1], context), value)
            for name, value in values.items()
        }

    def _value(self, expression, context):
        if expression in ("always()", "success()"):
            return "true"
        if expression == "job.status == 'success'":
            return json.dumps(self.code == 0)
        if re.fullmatch(r"steps\.[\w-]+\.outputs\.[\w-]+", expression):
            return context.get(expression, "")
        return context[expression]


def give_logins(gateway):
    for person in gateway.config["people"]:
        person["aliases"] = [f"github:{person['name']}-gh"]
    return gateway
