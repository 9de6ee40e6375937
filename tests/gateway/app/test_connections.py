"""Bodies and headers that are too large, too slow or endless are refused, on every route."""

import asyncio
import re

import pytest
from fastapi import Response

from gateway.app import server
from gateway.app.loaded_config import LoadedConfig
from gateway.app.routes import web_app
from gateway.app.server import listen, serving
from gateway.app.wiring import assembled
from gateway.core.http import bodies
from tests.support.gateway import token_of
from tests.support.outcomes import gist
from tests.support.raw_http import chunk, connection_to, head

KIB, MIB = 1024, 1024 * 1024
KEY = {"Authorization": f"Bearer {token_of('ci')}"}
CHUNKED = {"Transfer-Encoding": "chunked"}
OPEN_HEAD = b"GET /healthz HTTP/1.1\r\n"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(bodies, "PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr(server, "HEAD_SECONDS", 0.5)
    monkeypatch.setattr(server, "BODY_SECONDS", 0.5)


async def reply_to(gateway, sent):
    async with connection_to(gateway) as connection:
        await connection.send(sent)
        return await connection.reply()


async def test_every_route_refuses_a_huge_body_without_waiting_for_it(new_chat, new_gateway):
    chats = [await new_chat("telegram", "webhook"), await new_chat("slack", "http")]
    gateway = new_gateway(*chats)
    gateway.add_key("model", model=True)
    await gateway.start()
    described = (await gateway.http.get("/openapi.json")).json()["paths"]
    paths = [
        *(path for path, item in described.items() if "requestBody" in item.get("post", {})),
        *(f"/{bot['platform']}/{bot['name']}" for bot in gateway.config["bots"]),
        "/login/a-link",
        "/mcp",
    ]

    for path in paths:
        key = {"Authorization": f"Bearer {token_of('model' if path == '/mcp' else 'ci')}"}
        sent = head(re.sub(r"{.*?}", "x", path), key | {"Content-Length": 10**12})
        status, said = await reply_to(gateway, sent)
        limit = "10 MiB" if path == "/v1/attachments" else "1,048,576 bytes"
        assert (status, limit in said) == (413, True), path


async def test_the_limits_hold_for_a_route_that_knows_nothing_of_them(new_gateway, impatient):
    async def careless(request):
        try:
            return Response(str(len(await request.body())))
        except Exception:
            return Response("Something went wrong.", 500)

    gateway = new_gateway()
    gateway.write_config()
    async with assembled(LoadedConfig.load(gateway.config_path)) as components:
        app = web_app(components)
        app.add_route("/careless", careless, ["POST"])
        with listen(components.ctx.config.server) as listener:
            async with serving(app, listener):
                small = await gateway.http.post("/careless", content=b"x" * 10)
                large = await gateway.http.post("/careless", content=b"x" * (MIB + 1))
                slow = await reply_to(gateway, head("/careless", {"Content-Length": 10}))

    assert small.text == "10"
    assert gist(large) == "413 too_large"
    assert (slow[0], "did not arrive" in slow[1]) == (422, True)


async def test_an_endless_body_is_refused_and_then_cut_off(gateway):
    for credential, refusal in ((KEY, 413), ({}, 401)):
        async with connection_to(gateway) as connection:
            await connection.send(
                head("/v1/requests", credential | CHUNKED) + chunk(b" " * 2 * MIB)
            )
            assert (await connection.reply())[0] == refusal
            assert await connection.send_until_cut_off(chunk(b" " * MIB)) < 100 * MIB

    await gateway.approval()


async def test_a_url_and_headers_may_have_64_kibibytes(gateway):
    def of_size(size):
        return (OPEN_HEAD + b"X-Filler: ").ljust(size - 4, b"x") + b"\r\n\r\n"

    assert (await reply_to(gateway, of_size(64 * KIB)))[0] == 200
    for sent in (of_size(64 * KIB + 1), OPEN_HEAD + b"A: b\r\n" * MIB, b"GET /" + b"x" * MIB):
        status, said = await reply_to(gateway, sent)
        assert (status, "65,536 bytes" in said) == (431, True)


async def test_endless_trailers_and_piled_up_calls_are_cut_off(gateway):
    waiting = head(f"/v1/requests/{(await gateway.approval())['hitlId']}?wait=1", KEY, "GET")
    trailers = head("/v1/requests", KEY | CHUNKED) + chunk(b"{}") + b"0\r\n"

    for start, piece in ((trailers, b"A: b\r\n" * KIB), (b"", waiting * KIB)):
        async with connection_to(gateway) as connection, asyncio.timeout(20):
            await connection.send(start)
            assert await connection.send_until_cut_off(piece) < 32 * MIB


async def test_a_slow_caller_is_told_and_cut_off_but_a_slow_answer_is_not(gateway, impatient):
    async def trickle(start):
        async with connection_to(gateway) as connection:
            await connection.send(start)
            status, said = await connection.reply()
            await connection.send_until_cut_off(b"x", pause=0.05)
            return status, "did not arrive within" in said

    async def silence():
        async with connection_to(gateway) as connection:
            return await connection.rest()

    row = await gateway.approval()
    async with asyncio.timeout(20):
        outcomes = await asyncio.gather(
            trickle(OPEN_HEAD),
            trickle(head("/v1/requests", KEY | {"Content-Length": MIB})),
            silence(),
            reply_to(gateway, head(f"/v1/requests/{row['hitlId']}?wait=1", KEY, "GET")),
        )

    assert outcomes[:3] == [(408, True), (422, True), b""]
    assert outcomes[3][0] == 200
