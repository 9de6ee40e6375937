"""No command hands a person's authority to a caller that can only ask."""

import asyncio
import json
import shlex

import pytest

from tests.support.gateway import SAYSO
from tests.support.hooks import written
from tests.support.terminal import Terminal
from tests.support.turns import add_role, begin
from tests.support.waiting import until

LINK = r"Sign in: (http\S+)\s"


@pytest.fixture
def keyless(new_gateway):
    gateway = new_gateway()
    del gateway.config["keys"]
    gateway.write_config()
    return gateway


@pytest.fixture
async def terminal():
    made = Terminal()
    yield made
    await made.close()


async def greeting(gateway, *options):
    """Of a start whose output goes to a file."""
    gateway.log_path.unlink(missing_ok=True)
    await gateway.spawn(*options)
    await until(lambda: "Try it" in gateway.log_path.read_text(), "the greeting")
    return gateway.log_path.read_text()


async def test_with_the_local_key_links_come_only_on_its_own_terminal(keyless, terminal, visit):
    await terminal.run("serve", cwd=keyless.folder)
    first = (await terminal.shows(LINK))[1]
    await terminal.shows("Press Enter")
    elsewhere = keyless.folder / "with-keys.yaml"
    keys = [{"name": "mine", "token": "0123456789abcdef"}]
    elsewhere.write_text(json.dumps({**keyless.config, "keys": keys}))

    for options in ([], ["bob", "--json"], ["--config", str(elsewhere)]):
        refused = await keyless.cli("login", *options, by=None)
        assert (refused.code, "/login/" in refused.out + refused.err) == (1, False)
        assert "Press Enter in the terminal" in refused.err

    terminal.type_line("")
    second = (await terminal.shows(LINK))[1]
    terminal.type_line("bbo")
    await terminal.shows("Did you mean `bob`")
    terminal.type_line("bob")
    bobs = (await terminal.shows(LINK))[1]

    visitor = await visit(keyless, None)
    assert "Press Enter where make run" in (await visitor.get()).text
    assert second != first
    assert (await visitor.get(bobs)).buttons == ["Sign in as bob"]
    assert (await visitor.use(second)).status == 200
    terminal.press_ctrl_c()
    assert await terminal.exit_code() == 0


async def test_with_the_local_key_only_the_first_start_prints_a_link_off_a_terminal(keyless):
    assert "/login/" in await greeting(keyless, "--login")
    await keyless.stop()

    again = await greeting(keyless, "--login")

    assert "/login/" not in again
    assert "on a terminal" in again
    assert "add `keys`" in again
    assert "its bot" not in again


async def test_an_operator_who_adds_keys_signs_in_with_no_terminal(keyless, visit):
    await greeting(keyless)
    await keyless.stop()
    keyless.config["keys"] = [{"name": "asker", "token": "0123456789abcdef"}]
    await greeting(keyless)

    link = (await keyless.cli("login", by=None)).out.strip()

    assert (await (await visit(keyless, None)).use(link)).status == 200


async def test_no_other_server_command_prints_a_credential(keyless):
    await keyless.start()
    secrets = [path.read_text().strip() for path in (keyless.folder / "data").glob("*.key")]
    commands = ("check", "doctor", "export", "sessions", "hooks failed", f"init {keyless.folder}")

    runs = [keyless.cli(*command.split(), "--json", by=None) for command in commands]

    assert len(secrets) == 2
    for ran in await asyncio.gather(*runs):
        assert ran.code == 0, ran.err
        assert not [it for it in ("/login/", "sayso_", *secrets) if it in ran.out + ran.err]


async def test_a_waiting_command_does_not_suggest_signing_in(gateway):
    confirm = await gateway.begin_cli("confirm", "Deploy v2?")

    said = await confirm.stderr.readline()
    confirm.terminate()
    await confirm.communicate()

    assert b"web inbox only" in said
    assert b"login" not in said


def logging_in(gateway, prefix=""):
    login = shlex.join([SAYSO, "login", "--config", str(gateway.config_path)])
    return f"{prefix} {login} > draft 2>&1; mv draft {gateway.folder / 'said'}"


async def test_a_roles_command_gets_no_link_even_with_keys(new_gateway):
    gateway = new_gateway()
    add_role(gateway, "curious", logging_in(gateway))
    await begin(await gateway.start(), "curious")

    (said,) = await written(gateway, "said")

    assert "the gateway started" in said


async def test_a_hooks_command_gets_none_with_an_empty_environment(new_gateway):
    gateway = new_gateway()
    hook = {"event": "hitl:requested", "run": ["sh", "-c", logging_in(gateway, "env -i")]}
    gateway.write("curious.hook.md", f"---\n{json.dumps(hook)}\n---\n")
    await (await gateway.spawn()).approval()

    (said,) = await written(gateway, "said")

    assert "the gateway started" in said


async def test_a_gateway_that_a_hooks_command_starts_shows_none(keyless, terminal):
    await terminal.run("serve", "--login", cwd=keyless.folder, SAYSO_DELIVERY_ID="job_1")

    await terminal.shows("Try it")

    assert "/login/" not in terminal.screen
