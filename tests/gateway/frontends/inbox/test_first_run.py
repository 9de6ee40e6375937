import asyncio
import re
import socket
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager

from gateway.model.settings import Server
from tests.support.gateway import SAYSO, token_of
from tests.support.waiting import until


@asynccontextmanager
async def started(gateway, command, env):
    process = await asyncio.create_subprocess_shell(
        command, env=env, stdout=PIPE, stderr=PIPE, cwd=gateway.folder
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.terminate()
        await process.communicate()


async def greeting_of(server):
    lines = [(await server.stdout.readline()).decode() for _ in range(3)]
    assert all(lines), (await server.stderr.read()).decode()
    return dict(re.findall(r"^(Sign in|Try it): +(.*)", "".join(lines), re.MULTILINE))


async def approve_the_first_request(visitor):
    async def listed():
        page = await visitor.get()
        return page if page.titles else None

    request = await visitor.get((await until(listed, "a request")).href("Deploy v2?"))
    await visitor.post(request.one("form", id="answer").attributes["action"], action="0")


def is_free(port):
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def bare_environment(gateway, **extra):
    return {"PATH": "/usr/bin:/bin", "HOME": gateway.env()["HOME"], **extra}


async def test_with_no_config_the_printed_commands_get_a_request_approved(new_gateway, visit):
    gateway = new_gateway()
    env = bare_environment(gateway)
    if is_free(Server().port):
        gateway.url = Server().url
    else:  # someone's own gateway is running, so set the port and nothing else
        gateway.config = {"server": gateway.config["server"]}
        gateway.write_config()

    async with started(gateway, f"exec {SAYSO} serve --login", env) as server:
        printed = await greeting_of(server)
        async with started(gateway, f"exec {printed['Try it']}", env) as confirm:
            owner = await visit(gateway, None)
            await owner.use(printed["Sign in"])
            await approve_the_first_request(owner)

            assert await confirm.wait() == 0


async def test_with_keys_the_printed_command_works_once_it_has_a_token(new_gateway, visit):
    gateway = new_gateway()
    gateway.write_config()
    env = bare_environment(gateway, SAYSO_TOKEN=token_of("ci"))

    async with started(gateway, f"exec {SAYSO} serve --login", env) as server:
        printed = await greeting_of(server)
        assert b"SAYSO_TOKEN" in await server.stdout.readline()
        async with started(gateway, f"exec env {printed['Try it']}", env) as confirm:
            ada = await visit(gateway, None)
            await ada.use(printed["Sign in"])
            await approve_the_first_request(ada)

            assert await confirm.wait() == 0
