"""Both distributions work once installed outside the checkout, with only their dependencies."""

import re
from pathlib import Path

import pytest

from gateway.app.commands.init.folder import brain_files
from tests.support.inbox import Visitor
from tests.support.installing import ROOT, Environment
from tests.support.waiting import until

HOOK = "---\nevent: hitl:responded\nrun: [tee, fired.txt]\n---\n{{title}} was {{decision}}"
SERVER_PACKAGES = ("gateway", "adapters", "hooks", "templates")

from_each_source = pytest.mark.parametrize(
    "install", [Environment.install_wheel, Environment.install_from_git], ids=["wheel", "git"]
)


def files_under(folder):
    return {
        path.relative_to(folder)
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and path.name != ".DS_Store"
    }


def assert_is_whole(environment, sources):
    for source in (*sources, ROOT / "client" / "sayso", ROOT / "client" / "pytest_sayso"):
        assert files_under(environment.packages / source.name) == files_under(source)
    (about,) = environment.packages.glob("sayso*.dist-info")
    assert "License-Expression: MIT" in (about / "METADATA").read_text()
    assert (about / "licenses" / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()


def assert_is_one_message(ran, saying):
    assert ran.code != 0
    assert saying in ran.err
    assert len(ran.err.splitlines()) == 1, ran.err


@from_each_source
async def test_the_installed_server_does_the_main_job_and_the_demo(
    install, tmp_path, telegram, new_gateway
):
    environment = Environment(tmp_path)
    install(environment)
    assert_is_whole(environment, [ROOT / name for name in SERVER_PACKAGES])
    assert environment.names().isdisjoint({"pytest", "hatchling", "psycopg", "langgraph"})
    gateway = new_gateway(telegram)
    gateway.program = environment.bin / "sayso"
    fired = gateway.write("record.hook.md", HOOK).with_name("fired.txt")
    await gateway.spawn("--login", migrated=False)

    confirm = await gateway.begin_cli("confirm", "Deploy v2?")
    card = await telegram.card("Deploy v2?")
    await assert_the_inbox_lists(gateway, "Deploy v2?")
    await telegram.press(card, "Approve", by="ada")

    await confirm.communicate()
    assert confirm.returncode == 0
    assert "Approved by ada" in (await telegram.closed(card)).text
    assert await until(lambda: fired.exists() and fired.read_text()) == "Deploy v2? was approved\n"

    await gateway.stop()
    demo = await gateway.cli("demo", "--script", by=None)
    assert (demo.code, "steps happened" in demo.out) == (0, True), demo.err

    gateway.config["database"] = "postgresql://sayso@/sayso?host=" + str(tmp_path)
    gateway.write_config()
    assert_is_one_message(await gateway.cli("login"), "postgres extra")

    fresh = tmp_path / "fresh"
    assert (await gateway.cli("init", str(fresh))).code == 0
    assert files_under(fresh) >= {Path("config.yaml"), *map(Path, brain_files())}


async def assert_the_inbox_lists(gateway, title):
    (link,) = await until(lambda: re.findall("Sign in: (.*)", gateway.log_path.read_text()))
    visitor = Visitor(gateway)
    async with visitor.http:
        page = await visitor.use(link)
        assert page.titles == [title]
        script = await visitor.http.get(page.one("script", type="module").attributes["src"])
    assert script.content == (ROOT / "templates/inbox/static/inbox.js").read_bytes()


@from_each_source
async def test_the_client_alone_asks_and_has_none_of_the_server(install, tmp_path, gateway):
    environment = Environment(tmp_path, "client")
    install(environment)
    assert_is_whole(environment, [])
    assert environment.names() - {"anyio", "certifi", "h11", "idna", "typing_extensions"} == {
        "sayso_client",
        "durationpy",
        "httpx",
        "httpcore",
        "humanize",
        "socksio",
    }
    assert [name for name in SERVER_PACKAGES if (environment.packages / name).exists()] == []
    gateway.program = environment.bin / "sayso"

    hitl_id = (await gateway.cli("confirm", "Deploy v2?", "--detach")).out.strip()
    await gateway.approve({"hitlId": hitl_id})

    assert (await gateway.cli("wait", hitl_id)).code == 0
    assert_is_one_message(await gateway.cli("serve"), "only sayso-client is installed")
    assert_is_one_message(await gateway.cli("mcp"), "client[mcp]")
