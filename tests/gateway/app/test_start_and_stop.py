"""Starting and stopping `sayso serve`."""

import asyncio
import json
import socket
import stat

import pytest

from gateway.model.errors import StartupError
from tests.support.gateway import token_of
from tests.support.hooks import add_hook, written
from tests.support.outcomes import APPROVAL
from tests.support.raw_http import connection_to, head
from tests.support.telegram import until_readyz


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


async def test_a_busy_port_is_one_line_with_the_fix(new_gateway):
    gateway = new_gateway()
    gateway.write_config()
    port = gateway.config["server"]["port"]

    with socket.create_server(("127.0.0.1", port)):
        ran = await gateway.cli("serve", by=None)

    (line,) = ran.err.splitlines()
    assert ran.code != 0
    assert f"{port} is in use" in line
    assert "server.port" in line


@pytest.mark.parametrize(
    ("obstacle", "named"),
    [
        ("data/encryption.key/file", "dataDir"),
        ("data/sayso.db", "sayso.db"),
        ("data/sayso.db/file", "sayso.db"),
        ("data/sayso.lock/file", "sayso.lock"),
    ],
)
async def test_unusable_data_is_one_line_that_names_it(new_gateway, obstacle, named):
    gateway = new_gateway()
    path = gateway.folder / obstacle
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("Something else lives here. " * 100)

    with pytest.raises(StartupError, match=named) as refusal:
        await gateway.start()

    assert "\n" not in str(refusal.value)


async def test_a_second_gateway_is_refused_though_it_comes_by_a_link(gateway, new_gateway):
    second = new_gateway()
    (second.folder / "data").mkdir()
    for name in ("sayso.db", "encryption.key"):
        (second.folder / "data" / name).symlink_to(gateway.folder / "data" / name)

    with pytest.raises(StartupError, match="Another gateway is serving"):
        await second.start()


async def test_with_no_keys_a_private_asking_key_is_made_once(new_gateway):
    gateway = new_gateway()
    gateway.config["keys"] = []
    data = gateway.folder / "data"
    data.mkdir(mode=0o755)
    await gateway.start()
    local = {"token": (data / "local.key").read_text().strip()}
    row = await gateway.approval(by=local)

    await gateway.stop()
    await gateway.start()

    assert mode(data) == 0o700
    assert [mode(path) for path in data.glob("*.key")] == [0o600, 0o600]
    assert (await gateway.approve(row, by=local)).status_code == 403
    assert (await gateway.cancel(row, by=local)).status_code == 200


async def test_sigterm_ends_open_waits_and_streams_and_exits_0(telegram, slack, new_gateway):
    gateway = await new_gateway(telegram, slack).spawn()
    process = gateway.process
    path = f"/v1/requests/{(await gateway.approval())['hitlId']}"
    waiter = asyncio.create_task(gateway.call("GET", path, wait=300))
    headers = {"Authorization": f"Bearer {token_of('ci')}"}

    async with gateway.http.stream("GET", "/v1/events", headers=headers) as stream:
        await gateway.call("GET", path, wait=0.1)
        await gateway.stop()
        await stream.aread()

    assert (await waiter).json()["requestStatus"] == "pending"
    assert process.returncode == 0
    assert "Traceback" not in gateway.log_path.read_text()


async def test_stopping_lets_a_running_hook_and_a_call_in_progress_finish(new_gateway):
    gateway = new_gateway()
    gateway.config["server"]["drainSeconds"] = 60
    add_hook(
        gateway, "slow", sh="echo >> began; until [ -e go ]; do sleep 0.05; done; echo > ended"
    )
    await (await gateway.start()).approved()
    await written(gateway, "began")
    body = json.dumps(APPROVAL).encode()
    headers = {"Authorization": f"Bearer {token_of('ci')}", "Content-Length": len(body)}

    async with connection_to(gateway) as caller:
        await caller.send(head("/v1/requests", headers))
        stopping = asyncio.create_task(gateway.stop())
        await until_readyz(gateway, 503, '"stopping":true')
        waiter = gateway.call(
            "GET", f"/v1/requests/{(await gateway.approval())['hitlId']}", wait=60
        )
        waiting = asyncio.create_task(waiter)
        await gateway.http.get("/healthz")
        (gateway.folder / "go").touch()
        assert (await waiting).json()["requestStatus"] == "pending"
        await caller.send(body)
        status, row = await caller.reply()
        await stopping

    assert (gateway.folder / "ended").exists()
    assert status == 201
    assert (await (await gateway.start()).approve(json.loads(row))).status_code == 200


async def test_a_monitor_may_probe_with_head(gateway):
    for path in ("/healthz", "/readyz"):
        assert (await gateway.http.head(path)).status_code == 200
