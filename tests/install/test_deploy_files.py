"""The Dockerfile, the compose file and the systemd unit stay in step with the program.

No container engine or systemd runs here, so these read the files, and run what they would run.
"""

import asyncio
import json
import re
import shlex
import sys
import tomllib
from configparser import ConfigParser
from pathlib import PurePosixPath

from ruamel.yaml import YAML

from gateway.model.settings import Server
from sayso.cli.program import parser_for
from tests.support.gateway import token_of
from tests.support.manual import ROOT

CONTAINER_CONFIG = ROOT / "deploy" / "container.yaml"
COMPOSED = YAML().load(ROOT / "compose.yaml")["services"]["sayso"]
SECONDS_TO_STOP = Server.drain_seconds + 10


def instruction(name):
    """What follows the Dockerfile's last instruction of this name."""
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    return re.findall(rf"^{name} (.*)", text, re.MULTILINE)[-1]


async def is_healthy(gateway):
    _, *args = json.loads(instruction("HEALTHCHECK").partition(" CMD ")[2])
    env = {"SAYSO_PORT": str(gateway.config["server"]["port"])}
    check = await asyncio.create_subprocess_exec(sys.executable, *args, env=env)
    return await check.wait() == 0


async def test_the_images_command_serves_on_its_config_and_passes_its_health_check(new_gateway):
    gateway = new_gateway()
    program, command, *options = json.loads(instruction("ENTRYPOINT")) + json.loads(
        instruction("CMD")
    )
    assert (program, command) == ("sayso", "serve")
    assert not await is_healthy(gateway)

    settings = {
        "SAYSO_CONFIG": str(CONTAINER_CONFIG),
        "SAYSO_HOST": "127.0.0.1",
        "SAYSO_PORT": str(gateway.config["server"]["port"]),
        "SAYSO_ASKING_KEY": token_of("asker"),
    }
    await gateway.spawn(*options, **settings)

    assert await is_healthy(gateway)
    assert (await gateway.approval(by="asker"))["requestStatus"] == "pending"
    assert (gateway.folder / "home" / "data" / "encryption.key").exists()
    assert "/login/" in (await gateway.cli("login", by=None, **settings)).out


async def test_the_manuals_systemd_set_up_lets_its_operator_sign_in(new_gateway):
    gateway = new_gateway()
    home, port = gateway.folder / "service", str(gateway.config["server"]["port"])
    home.mkdir()
    manual = (ROOT / "docs" / "how-to/deployment.md").read_text()
    steps = manual[manual.index("cp -r config.yaml") : manual.index("chown -R")]
    script = steps.replace("/var/lib/sayso", shlex.quote(str(home)))
    assert await (await asyncio.create_subprocess_shell(script, cwd=ROOT)).wait() == 0
    settings = {"SAYSO_CONFIG": str(home / "config.yaml"), "SAYSO_PORT": port}

    await gateway.spawn(**settings)

    assert "/login/" in (await gateway.cli("login", by=None, **settings)).out


def test_what_the_container_stores_is_on_a_volume_that_its_user_owns():
    home = dict(pair.split("=") for pair in instruction("ENV").split())["HOME"]

    assert instruction("VOLUME") == home
    assert f"data:{home}" in COMPOSED["volumes"]
    assert f"--uid {instruction('USER').partition(':')[0]} " in instruction("RUN")
    assert f"-o sayso -g sayso -m 700 {home} " in instruction("RUN")


def test_compose_passes_on_every_variable_that_the_containers_config_reads():
    read = set(re.findall(r"\$\{(\w+)", CONTAINER_CONFIG.read_text()))
    fixed_by_the_image = {"HOME", "SAYSO_HOST", "SAYSO_PORT"}

    assert set(COMPOSED["environment"]) == read - fixed_by_the_image | {"SAYSO_ENCRYPTION_KEY"}
    assert COMPOSED["ports"][0].endswith(f":{Server.port}")
    assert int(COMPOSED["stop_grace_period"].removesuffix("s")) >= SECONDS_TO_STOP


def test_the_image_is_built_from_all_that_the_wheel_needs_and_nothing_else():
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project = pyproject["project"]
    wheel = pyproject["tool"]["hatch"]["build"]["targets"]["wheel"]
    packages = [*wheel["packages"], *wheel["force-include"]]
    rules = (ROOT / ".dockerignore").read_text().splitlines()

    assert "*" in rules
    assert {rule[1:] for rule in rules if rule.startswith("!")} == {
        *(PurePosixPath(package).parts[0] for package in packages),
        *("pyproject.toml", project["readme"], *project["license-files"]),
        str(CONTAINER_CONFIG.relative_to(ROOT)),
    }


def test_the_unit_runs_a_real_command_and_lets_hooks_finish():
    unit = ConfigParser(interpolation=None)
    unit.read(ROOT / "deploy" / "sayso.service")
    service = unit["Service"]
    _, *words = shlex.split(service["ExecStart"])

    args = parser_for(words)[0].parse_args(words)

    assert str(args.config.parent) == f"/var/lib/{service['StateDirectory']}"
    assert service["KillMode"] == "mixed"
    assert int(service["TimeoutStopSec"]) >= SECONDS_TO_STOP
