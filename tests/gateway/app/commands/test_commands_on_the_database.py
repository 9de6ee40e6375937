import asyncio
from pathlib import Path

COMMANDS = (["login"], ["export"], ["hooks", "failed"], ["hooks", "replay", "--all"])


async def run_each(gateway, **env):
    return await asyncio.gather(*(gateway.cli(*words, by=None, **env) for words in COMMANDS))


async def test_in_the_wrong_folder_they_say_so_and_make_no_database(gateway):
    for ran in await run_each(gateway, SAYSO_CONFIG=""):
        assert (ran.code, ran.out) == (1, "")
        assert "--config" in ran.err

    assert not list(Path(gateway.env()["HOME"]).rglob("sayso.db"))


async def test_a_broken_brain_file_stops_none_of_them(gateway):
    gateway.write("broken.hook.md", "---\nrun: [\n---\n")

    for ran in await run_each(gateway):
        assert ran.code == 0, ran.err
    assert (await gateway.cli("hooks", "list", by=None)).code == 1
