"""The dialogue of `sayso init`, on a real terminal."""

import shutil
import stat

import pytest
from dotenv import dotenv_values

from gateway.app.commands.init.folder import config_file
from gateway.app.loaded_config import LoadedConfig
from gateway.app.running import running
from sayso import AsyncClient
from tests.support.files import contents_of
from tests.support.gateway import free_port
from tests.support.terminal import Terminal
from tests.support.waiting import until

CODE = r"[0-9A-Z]{4}-[0-9A-Z]{4}-[0-9A-Z]{4}"
LINK = rf"https://t\.me/sayso_bot\?start=({CODE})"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my sayso"


@pytest.fixture
async def init(folder, tmp_path):
    opened = []

    async def start(api_url, *options):
        opened.append(Terminal())
        return await opened[-1].run("init", folder, "--api-url", api_url, *options, cwd=tmp_path)

    yield start
    for terminal in opened:
        await terminal.close()


@pytest.fixture
def approve_on_a_phone(folder, monkeypatch):
    """Serves what init wrote, as it stands."""

    async def approve(chat, api_url):
        for name in dotenv_values(folder / ".env"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("SAYSO_PORT", str(free_port()))
        loaded = LoadedConfig.load(folder / "config.yaml")
        assert [bot.api_url for bot in loaded.config.bots if bot.on] == [api_url]
        async with running(loaded) as ctx:
            key = ctx.config.keys[0].token
            async with AsyncClient(ctx.config.server.url, key) as client:
                request = await client.request_approval("Deploy v2?")
                card = await chat.card("Deploy v2?")
                assert card.chat == chat.dm("ada")
                await chat.press(card, "Approve", by="ada")
                assert await client.wait(request.hitl_id)

    return approve


async def test_a_telegram_token_and_a_link_lead_to_a_card_and_nothing_else_pairs(
    telegram, init, folder, approve_on_a_phone
):
    bot, ada, dan = telegram.account, telegram.people["ada"], telegram.people["dan"]
    dan.say(dan.dm(bot), "/start")
    terminal = await init(telegram.sim.url)
    await terminal.answer("Bot token", "hunter2")
    await terminal.shows("not a bot's token")
    await terminal.answer("Bot token", "123456:AAwrong")
    await terminal.shows("Telegram rejects this bot's token")
    telegram.outage(True)
    await terminal.answer("Bot token", telegram.token)
    await terminal.shows("Check the network")
    telegram.outage(False)
    await terminal.answer("Bot token", telegram.token)
    first = (await terminal.shows(LINK))[1]
    await terminal.shows("@dan sent something else")

    dan.say(dan.dm(bot), "/start 0000-0000-0000")
    await terminal.shows("@dan sent something else")
    ada.say(telegram.groups[telegram.team_chat], f"/start@sayso_bot {first}")
    second = (await terminal.shows(LINK))[1]
    dan.say(dan.dm(bot), f"/start {first}")
    await terminal.shows("@dan sent something else")
    assert not folder.exists()
    telegram.sim.faults.lose_next_response("getUpdates")
    ada.say(ada.dm(bot), f"/start {second}")
    late = dan.say(dan.dm(bot), f"/start {second}")

    assert await terminal.exit_code() == 0
    assert "The code came from @ada" in terminal.screen
    assert telegram.token not in terminal.screen and "hunter2" not in terminal.screen
    assert [(each.chat, each.text[:6]) for each in telegram.messages()] == [("1001", "Paired")]
    assert [each.payload for each in bot.updates.pending] == [late.to_json()]
    assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600
    await approve_on_a_phone(telegram, telegram.sim.url)


async def test_slack_pairs_in_a_checkout_by_adding_to_its_env_alone(
    slack, init, folder, approve_on_a_phone
):
    folder.mkdir()
    config = shutil.copy(config_file(), folder)
    (folder / ".env").write_text("MINE=1")
    workspace, people = slack.sim.workspace, slack.people
    terminal = await init(slack.sim.api_url)
    await terminal.answer("Bot token", workspace.bot_token)
    await terminal.answer("App-level token", "xapp-wrong")
    await terminal.shows("Slack refused the app token")
    await terminal.answer("App-level token", workspace.app_token)
    first = (await terminal.shows(CODE))[0]

    people["ada"].say(slack.team_chat, f"Do I send {first} here?")
    second = (await terminal.shows(CODE))[0]
    people["dan"].say(slack.dm("dan"), second, bot_id="B0OTHER")
    third = (await terminal.shows(CODE))[0]
    people["ada"].say(slack.dm("ada"), third.lower())

    assert await terminal.exit_code() == 0
    assert f"Kept     {config}" in terminal.screen
    assert workspace.app_token not in terminal.screen
    assert dotenv_values(folder / ".env") == {
        "MINE": "1",
        "SLACK_API_URL": slack.sim.api_url,
        "SLACK_BOT_TOKEN": workspace.bot_token,
        "SLACK_APP_TOKEN": workspace.app_token,
        "SLACK_OWNER_ID": slack.users["ada"],
    }
    assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600
    await approve_on_a_phone(slack, slack.sim.api_url)


async def test_ctrl_c_leaves_nothing_behind(chat, init, folder):
    bot = chat.bot_config("")
    terminal = await init(bot["apiUrl"])
    await terminal.answer("Bot token", bot["token"])
    if "appToken" in bot:
        await terminal.answer("App-level token", bot["appToken"])
    await terminal.shows("Waiting up to")

    terminal.press_ctrl_c()

    assert await terminal.exit_code() == 130
    assert "Traceback" not in terminal.screen
    assert not folder.exists()


async def test_a_token_that_is_set_is_not_asked_for_and_its_code_expires(telegram, init, folder):
    folder.mkdir()
    (folder / ".env").write_text(f"TELEGRAM_BOT_TOKEN={telegram.token}\n")
    before = contents_of(folder)

    terminal = await init(telegram.sim.url, "--expires", 1)

    await terminal.shows(LINK)
    await terminal.shows("The code has expired")
    assert await terminal.exit_code() == 1
    assert contents_of(folder) == before


async def test_a_wrong_token_that_is_set_is_named_by_its_variable(telegram, init, folder):
    folder.mkdir()
    (folder / ".env").write_text("TELEGRAM_BOT_TOKEN=1:AAold\n")

    terminal = await init(telegram.sim.url)

    await terminal.shows("rejects this bot's token. Correct TELEGRAM_BOT_TOKEN")
    assert await terminal.exit_code() == 1


async def test_another_token_never_replaces_the_one_that_is_set(telegram, init, folder):
    folder.mkdir()
    (folder / ".env").write_text("TELEGRAM_BOT_TOKEN=1:AAold\nTELEGRAM_OWNER_ID=5\n")
    before = contents_of(folder)
    terminal = await init(telegram.sim.url)

    await terminal.answer("Bot token", telegram.token)

    await terminal.shows("TELEGRAM_BOT_TOKEN is set already")
    assert await terminal.exit_code() == 1
    assert contents_of(folder) == before


async def test_a_bot_that_another_program_uses_is_not_paired(telegram, init, folder):
    terminal = await init(telegram.sim.url)
    await terminal.answer("Bot token", telegram.token)
    await until(lambda: telegram.account.updates.polled)

    await telegram.account.updates.poll(offset=0, limit=1, timeout=0)

    await terminal.shows("Another program is polling")
    assert await terminal.exit_code() == 1
    assert not folder.exists()


async def test_an_app_that_could_not_hear_the_code_is_refused_at_once(slack, init, folder):
    slack.sim.workspace.scopes.remove("im:history")
    terminal = await init(slack.sim.api_url)

    await terminal.answer("Bot token", slack.token)
    await terminal.answer("App-level token", slack.sim.workspace.app_token)

    await terminal.shows("lacks im:history.*sayso slack-manifest")
    assert await terminal.exit_code() == 1
    assert not folder.exists()
