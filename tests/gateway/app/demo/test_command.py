import asyncio
import os
import re
import signal
import socket

import httpx
import pytest

from gateway.app.demo.page import Demo, draw
from gateway.app.demo.rooms import OWNER
from gateway.app.demo.sandbox import open_sandbox
from gateway.app.demo.story import STEPS, Story, play
from gateway.model.errors import StartupError
from tests.support.gateway import SAYSO
from tests.support.manual import ROOT
from tests.support.waiting import until

MANUAL = (ROOT / "docs" / "getting-started/setup.md").read_text()
AS_A_PAGE, AS_A_SCRIPT = (flags.split() for flags in re.findall(r"(?m)^sayso demo(.*?)#", MANUAL))


@pytest.fixture
async def demo(tmp_path):
    """Starts `sayso demo` for a user whose home, working and temporary folder is `tmp_path`."""
    started = []

    async def start(*args, **env):
        own = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
        pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
        started.append(
            await asyncio.create_subprocess_exec(
                SAYSO, "demo", *args, env={**own, **env}, cwd=tmp_path, **pipes
            )
        )
        return started[-1]

    yield start
    for process in started:
        if process.returncode is None:
            process.kill()
            await process.wait()


async def test_the_demo_ignores_the_users_set_up_and_ctrl_c_leaves_nothing(demo, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("not: [a config")
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.setblocking(False)
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        process = await demo(
            *AS_A_PAGE,
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "SAYSO_URL"), address),
            SAYSO_CONFIG=str(config),
            SAYSO_TOKEN="theirs",
            SAYSO_ENCRYPTION_KEY="too short",
        )
        url = re.search(r"http\S+", (await process.stdout.readline()).decode())[0]
        async with httpx.AsyncClient(trust_env=False, verify=False) as http:
            assert "The chats are simulated" in (await http.get(url)).text
        assert list(tmp_path.glob("sayso-demo-*"))

        process.send_signal(signal.SIGINT)
        _, complaints = await process.communicate()

        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert (process.returncode, complaints) == (0, b"")
    assert list(tmp_path.iterdir()) == [config]


async def test_the_script_exits_non_zero_and_names_the_step_that_did_not_happen(demo, tmp_path):
    process = await demo("--script", "--timeout", "1ms")

    out, err = await process.communicate()

    assert process.returncode == 1
    assert "✗ 1." in out.decode() and "✓" not in out.decode()
    assert "“A deploy script asks first” did not happen" in err.decode()
    assert not list(tmp_path.iterdir())


async def test_the_script_tells_the_whole_story_and_exits_0(demo):
    process = await demo(*AS_A_SCRIPT)

    out, err = await process.communicate()

    assert (process.returncode, err) == (0, b"")
    assert out.decode().count("✓") == len(STEPS)
    assert "Telegram, to Sam alone | Only an owner can decide this." in out.decode()
    assert "Slack | ✅ Approved by Ada" in out.decode()
    assert "scout receives | Frankfurt" in out.decode()
    assert "The agent receives | Refunded 40 EUR for order 1187." in out.decode()
    assert "for 40 EUR | Genuine: Ada approved" in out.decode()
    assert "for 400 EUR | This is not the call that was approved." in out.decode()


async def test_an_approval_is_no_tick_while_one_card_stays_open():
    async with open_sandbox() as sandbox:
        story = Story(sandbox)
        async for played in play(story, 30):
            if played.step.name == "colleague":
                break
        sandbox.slack.simulator.faults.outage = True
        await story.advance(story.next_step)
        await until(lambda: sandbox.telegram.posts_about("Approved by Ada"), "Telegram's card")

        await story.look()

        assert sandbox.askers.deploys[-1]["outcome"]["verdict"] == "approved"
        assert list(story.happened) == ["asked", "stranger", "colleague"]


async def test_the_hooks_lesson_is_shown_even_if_it_fired_before_the_cards_closed():
    demo = Demo()
    await demo.start()
    try:
        demo.story.happened = {name: [] for name in ("asked", "hook", "owner")}

        assert "set off announce.hook.md" in draw("scene.html", demo, OWNER)
    finally:
        await demo.close()


async def test_a_temporary_folder_that_cannot_be_made_gets_one_message(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))

    with pytest.raises(StartupError, match="Set TMPDIR"):
        async with open_sandbox():
            pass
