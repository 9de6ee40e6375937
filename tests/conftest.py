import signal

import pytest

from tests.support import economies
from tests.support.gateway import Gateway
from tests.support.postgres import Postgres


def pytest_configure():
    # A shell's `&` leaves Ctrl-C ignored, and the commands that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    economies.collect_garbage_rarely()
    economies.compile_each_page_once()
    economies.load_the_public_certificates_once()
    economies.take_each_saved_config_at_once()


def pytest_collection_finish():
    economies.spare_what_was_imported()


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    """A gateway run in this process must not touch the real user's pointer to their own."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude-config"))  # doctor reads it


@pytest.fixture
async def new_gateway(tmp_path):
    """Makes gateways that are not started yet, and stops them after the test."""
    made = []

    def make(*chats, database=""):
        made.append(Gateway(tmp_path / f"gateway{len(made)}", chats, database))
        return made[-1]

    yield make
    for gateway in made:
        await gateway.close()


@pytest.fixture
async def gateway(new_gateway):
    """A running gateway with no bots."""
    return await new_gateway().start()


@pytest.fixture(scope="session")
def postgres():
    # Tests crash the server, but only a crash of the machine would lose what is not synced.
    server = Postgres(fsync="off", autovacuum="off")
    server.start()
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """Runs the test once on each database. The value is for the config's `database`."""
    return "" if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()


@pytest.fixture
async def gateway_on_each_database(database, new_gateway):
    return await new_gateway(database=database).start()


@pytest.fixture
async def new_chat():
    """Starts simulated platforms. Ask for it before `new_gateway`, so that it outlives them."""
    started = []

    async def start(platform, mode=None):
        if platform == "telegram":
            from tests.support.telegram import TelegramDriver as Driver
        else:
            from tests.support.slack import SlackDriver as Driver
        started.append(Driver(mode) if mode else Driver())
        await started[-1].start()
        return started[-1]

    yield start
    for driver in started:
        await driver.stop()


@pytest.fixture
async def telegram(new_chat):
    return await new_chat("telegram")


@pytest.fixture
async def slack(new_chat):
    return await new_chat("slack")


@pytest.fixture(params=["telegram", "slack"])
async def chat(request, new_chat):
    """Runs the test once on each platform."""
    return await new_chat(request.param)
