"""Debian's Firefox and WebKit, which Playwright cannot drive: it needs builds of its own.

Both take WebDriver's commands, WebKit over HTTP and Firefox over its Marionette socket.
"""

import asyncio
import json
import os
import shutil
import signal
from contextlib import aclosing, asynccontextmanager, suppress

import httpx

from tests.support.gateway import free_port
from tests.support.programs import missing
from tests.support.waiting import PATIENCE, until

ENTER = "\ue007"  # as WebDriver writes that key

_PATHS = {
    "Navigate": "url",
    "SetWindowRect": "window/rect",
    "FindElement": "element",
    "ElementClick": "element/{id}/click",
    "ElementSendKeys": "element/{id}/value",
    "ExecuteScript": "execute/sync",
}
_FIREFOX_OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0}


class CommandFailedError(Exception):
    pass


class Tab:
    def __init__(self, send):
        self.send = send

    async def resize(self, width, height):
        await self.send("SetWindowRect", width=width, height=height)

    async def open(self, url):
        await self.send("Navigate", url=url)

    async def click(self, selector):
        await self.send("ElementClick", id=await self._find(selector))

    async def type(self, selector, text):
        await self.send("ElementSendKeys", id=await self._find(selector), text=text)

    async def wait_for(self, expression):
        async def is_true():
            with suppress(CommandFailedError):  # as while the next page loads
                return await self.send("ExecuteScript", script=f"return {expression}", args=[])

        await until(is_true, expression)

    async def _find(self, selector):
        (element,) = (await self.send("FindElement", using="css selector", value=selector)).values()
        return element


@asynccontextmanager
async def firefox(home):
    if not shutil.which("firefox-esr"):
        missing("Firefox", "firefox-esr")
    port, profile = free_port(), home / "profile"
    profile.mkdir()
    preferences = {**_FIREFOX_OFFLINE, "marionette.port": port}
    lines = (f'user_pref("{name}", {json.dumps(it)});\n' for name, it in preferences.items())
    (profile / "user.js").write_text("".join(lines))

    async with _running(home, "firefox-esr", "--headless", "--marionette", "--profile", profile):
        reader, writer = await _connection(port)

        async def receive():
            length = await reader.readuntil(b":")
            return json.loads(await reader.readexactly(int(length[:-1])))

        async def send(command, **parameters):
            message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
            writer.write(b"%d:%s" % (len(message), message))
            _, _, error, result = await receive()
            if error:
                raise CommandFailedError(error["message"])
            return result.get("value")

        try:
            await receive()  # its greeting
            await send("NewSession")
            yield Tab(send)
        finally:
            writer.close()


@asynccontextmanager
async def webkit(home):
    if not (shutil.which("WebKitWebDriver") and shutil.which("xvfb-run")):
        missing("WebKit", "webkit2gtk-driver xvfb xauth")
    port = free_port()
    http = httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE, trust_env=False)

    async def post(path, body):
        reply = await http.post(path, json=body)
        if reply.is_error:
            raise CommandFailedError(reply.text)
        return reply.json()["value"]

    async with (
        _running(home, "xvfb-run", "-a", "WebKitWebDriver", f"--port={port}"),
        aclosing(http),
    ):
        _, writer = await _connection(port)
        writer.close()
        session = (await post("/session", {"capabilities": {}}))["sessionId"]

        async def send(command, **parameters):
            path = _PATHS[command].format(**parameters)
            return await post(f"/session/{session}/{path}", parameters)

        yield Tab(send)


@asynccontextmanager
async def _running(home, *command):
    """With no proxy, and nothing of the real user's desktop."""
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "TMPDIR": str(home),
        "WEBKIT_DISABLE_COMPOSITING_MODE": "1",  # there is no GPU
    }
    process = await asyncio.create_subprocess_exec(*command, env=env, start_new_session=True)
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        await process.wait()


async def _connection(port):
    async def connect():
        with suppress(ConnectionRefusedError):
            return await asyncio.open_connection("127.0.0.1", port)

    return await until(connect, "the browser to listen", patience=2 * PATIENCE)
