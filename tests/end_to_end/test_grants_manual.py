"""The examples in the manual's pages on grants and admission, run as they are written."""

import asyncio
import re
import sys
from pathlib import Path

from ruamel.yaml import YAML

from tests.support.gateway import token_of
from tests.support.grants import pending
from tests.support.waiting import until

DOCS = Path(__file__).parents[2] / "docs"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


def configured_from(page, gateway, **variables):
    gateway.config = {"server": gateway.config["server"], **YAML().load(example(page, "yaml"))}
    lines = [f"{name}={value}\n" for name, value in variables.items()]
    (gateway.folder / ".env").write_text("".join(lines))
    return gateway


async def test_the_program_on_the_grants_page_sends_once_an_owner_allows_it(new_gateway):
    keys = {"RUNTIME_KEY": token_of("runtime"), "ADA_KEY": token_of("ada")}
    gateway = configured_from("grants.md", new_gateway(), **keys)
    gateway.write("engine-capabilities.json", example("grants.md", "json"))
    await gateway.start()
    program = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", example("grants.md", "python")),
        env=gateway.env(SAYSO_URL=gateway.url, SAYSO_TOKEN=token_of("runtime")),
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        (row,) = await until(lambda: pending(gateway), "the card")
        assert (row["risk"], row["grantTerms"]["lifeHours"]) == ("dangerous", 24)

        await gateway.approve(row)

        assert (await program.communicate())[0] == b"sending\n"
    finally:
        if program.returncode is None:
            program.kill()


async def test_the_config_on_the_admission_page_admits_only_the_named_chat(
    telegram, new_gateway, monkeypatch
):
    ops, other = telegram.chat_without_bot(), telegram.chat_without_bot()
    variables = {
        "TELEGRAM_OWNER_ID": telegram.users["ada"],
        "TELEGRAM_BOT_TOKEN": telegram.token,
        "TELEGRAM_API_URL": telegram.sim.url,
        "OPS_CHAT_ID": ops,
    }
    for name in variables:  # a developer's own would win over `.env`
        monkeypatch.delenv(name, raising=False)
    await configured_from("admission.md", new_gateway(), **variables).start()

    for group in (ops, other):
        await telegram.add_bot(group, by="stranger")
    await telegram.card("stay in this chat?", other)
    for group in (ops, other):
        telegram.people["ada"].say(telegram.groups[group], "/pending@sayso_bot")
    await telegram.settled()

    assert telegram.messages(ops) == []
    assert len(telegram.notices("ada")) == 1
