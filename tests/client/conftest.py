import asyncio
import contextlib
from urllib.parse import urlsplit

import pytest

from sayso import AsyncClient, Client
from tests.support.gateway import token_of
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """Keeps tests away from any gateway that the developer really runs."""
    monkeypatch.delenv("SAYSO_URL", raising=False)
    monkeypatch.delenv("SAYSO_TOKEN", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(autouse=True)
async def no_command_outlives_its_test(monkeypatch):
    """A waiting command that a failed test left behind would wait days for its gateway."""
    start, started = asyncio.create_subprocess_exec, []

    async def start_and_remember(*args, **options):
        started.append(await start(*args, **options))
        return started[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", start_and_remember)
    yield
    for process in started:
        if process.returncode is None:
            process.kill()
            await process.wait()


class InThreads:
    """Lets a test await the blocking client, while the gateway runs on the test's own loop."""

    def __init__(self, client):
        self._client = client

    def __getattr__(self, name):
        method = getattr(self._client, name)
        return lambda *args, **kwargs: asyncio.to_thread(method, *args, **kwargs)


@pytest.fixture
async def connect():
    """Makes async clients, with a key's name or a token."""
    async with contextlib.AsyncExitStack() as stack:

        def make(server, by="ci", token=None, **options):
            client = AsyncClient(server.url, token or token_of(by), **options)
            stack.push_async_callback(client.aclose)
            return client

        yield make


@pytest.fixture(params=["async", "blocking"])
def connect_either(request, connect):
    """Runs the test once with each client."""
    with contextlib.ExitStack() as stack:

        def make_blocking(server, by="ci", **options):
            return InThreads(stack.enter_context(Client(server.url, token_of(by), **options)))

        yield connect if request.param == "async" else make_blocking


@pytest.fixture
def all_rows():
    async def read(gateway, **filters):
        return (await gateway.call("GET", "/v1/requests", by="ada", **filters)).json()["items"]

    return read


@pytest.fixture
def pending_row(all_rows):
    """Waits for the request that a client is opening."""

    async def find(gateway):
        (row,) = await until(lambda: all_rows(gateway, status="pending"), "a request")
        return row

    return find


class Relay:
    """A network between client and gateway. `faults` says what befalls each of the next replies.

    "lose" cuts the connection, "hold" never delivers, and bytes arrive in the reply's place.
    """

    def __init__(self, gateway):
        self.faults = []
        self.lose_once_sent = None  # from when the client has sent this, every reply is lost
        self.sent = b""
        self._gateway_port = urlsplit(gateway.url).port
        self._connections = set()

    async def start(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def stop(self):
        self._server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, from_client, to_client):
        self._connections.add(asyncio.create_task(self._relay(from_client, to_client)))

    async def _relay(self, from_client, to_client):
        from_gateway, to_gateway = await asyncio.open_connection("127.0.0.1", self._gateway_port)
        requests = asyncio.create_task(self._pass_requests(from_client, to_gateway))
        try:
            while (reply := await from_gateway.read(65536)) and not self.faults:
                to_client.write(reply)
            fault = self.faults.pop(0) if reply else "lose"
            if fault == "hold":
                await requests
            elif fault != "lose":
                to_client.write(fault)
        finally:
            requests.cancel()
            to_gateway.close()
            to_client.close()

    async def _pass_requests(self, from_client, to_gateway):
        with contextlib.suppress(ConnectionError):
            while data := await from_client.read(65536):
                self.sent += data
                if self.lose_once_sent and self.lose_once_sent in self.sent:
                    self.faults.append("lose")
                to_gateway.write(data)
        to_gateway.close()


@pytest.fixture
async def relay(gateway):
    relay = await Relay(gateway).start()
    yield relay
    await relay.stop()
