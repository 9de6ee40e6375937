import pytest

from sayso import AsyncClient, Client, UnauthorizedError, UsageError, local
from tests.support.gateway import token_of


@pytest.fixture
def announce(tmp_path):
    def write(url, token):
        key_file = tmp_path / token
        key_file.write_text(f"{token}\n")
        local.announce(url, key_file)
        return key_file

    return write


async def test_the_command_finds_a_keyless_gateway_from_any_directory(new_gateway):
    gateway = new_gateway()
    del gateway.config["keys"]
    await gateway.spawn()
    # Without a pointer, the command would turn to the default URL, which is not this test's.
    assert list((gateway.folder / "home").rglob("gateways/*.json"))

    asked = await gateway.cli("confirm", "--detach", "Deploy v2?", by=None)
    listed = await gateway.cli("list", by=None, SAYSO_URL=gateway.url)

    assert asked.code == 0, asked.err
    assert asked.out.strip() in listed.out


def test_the_newest_gateway_with_a_key_wins_unless_a_url_is_given(announce):
    announce("http://127.0.0.1:1", "older")
    newer_key = announce("http://127.0.0.1:2", "newer")

    assert local.find().token == "newer"
    assert local.find("http://127.0.0.1:1/").token == "older"
    newer_key.unlink()
    assert local.find().token == "older"


def test_a_pointer_is_private_holds_no_key_and_can_be_retracted(announce, tmp_path):
    key_file = tmp_path / "local.key"
    key_file.write_text("the-local-key")
    local.announce("http://127.0.0.1:1", key_file)
    (pointer,) = (tmp_path / "state").rglob("*.json")
    assert pointer.stat().st_mode & 0o777 == 0o600
    assert "the-local-key" not in pointer.read_text()

    local.retract("http://127.0.0.1:1")

    assert local.find() is None


async def test_the_local_key_goes_to_no_other_url(gateway, relay, announce):
    announce(gateway.url, token_of("ci"))

    async with AsyncClient(gateway.url) as own, AsyncClient(relay.url) as other:
        await own.list()
        with pytest.raises(UnauthorizedError, match="needs a token"):
            await other.list()

    assert token_of("ci").encode() not in relay.sent


async def test_a_proxy_variable_does_not_capture_loopback(gateway, relay, connect, monkeypatch):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, relay.url)
    monkeypatch.setenv("no_proxy", "")

    await connect(gateway).list()

    assert relay.sent == b""


@pytest.mark.parametrize(
    "url",
    ["127.0.0.1:1", "ftp://127.0.0.1", "http://", "http://127.0.0.1:x", "http://a:hush@127.0.0.1"],
)
def test_a_mistaken_url_is_named_and_not_quoted(url):
    with pytest.raises(UsageError, match="SAYSO_URL") as raised:
        Client(url, "token")

    assert "hush" not in str(raised.value)


def test_a_mistaken_token_is_named_and_not_quoted():
    with pytest.raises(UsageError, match="SAYSO_TOKEN") as raised:
        Client("http://127.0.0.1:1", "hush\nhush")

    assert "hush" not in str(raised.value)
