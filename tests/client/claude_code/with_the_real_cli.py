"""The real Claude Code, with the hook installed and a scripted model: `make test-claude-code`.

The file's name keeps it out of `make test`.
"""

import asyncio
import json
import signal
from asyncio.subprocess import DEVNULL, PIPE

import pytest

from tests.support.claude import bundled_cli
from tests.support.gateway import SAYSO, token_of

PROMPT = "Follow the script."
TOUCH = ("Bash", {"command": "touch made", "description": "Make a file"})


@pytest.fixture
async def gateway(telegram, new_gateway):
    return await new_gateway(telegram).start()


@pytest.fixture
def install(gateway, model, sayso_in, tmp_path):
    async def run(*flags):
        (tmp_path / "token").write_text(token_of("ci"))
        flags = ("--token-file", str(tmp_path / "token"), *flags)
        ran = await sayso_in(gateway, "install", *flags, **model.env(tmp_path))
        assert ran.code == 0, ran.err

    return run


@pytest.fixture
def claude(gateway, model, project, tmp_path):
    """Starts it with Bash allowed in advance, so that nothing but the hook can stop a command."""

    async def begin(*script, allowed="Bash", servers=None):
        model.scripts[PROMPT] = script
        flags = ["--permission-mode", "default", "--strict-mcp-config", "--allowedTools", allowed]
        flags += ["--mcp-config", json.dumps({"mcpServers": servers or {}})]
        return await asyncio.create_subprocess_exec(
            *[bundled_cli(), "-p", PROMPT, *flags],
            env=gateway.env(**model.env(tmp_path)),
            cwd=project,
            stdin=DEVNULL,
            stdout=PIPE,
        )

    return begin


@pytest.fixture
def claude_with_a_user(gateway, model, project, tmp_path):
    """Plain `claude -p` has no AskUserQuestion. One that could prompt on its input has."""

    async def begin(*script):
        model.scripts[PROMPT] = script
        process = await asyncio.create_subprocess_exec(
            *[bundled_cli(), "-p", "--verbose", "--strict-mcp-config"],
            *["--input-format", "stream-json", "--output-format", "stream-json"],
            *["--permission-mode", "default", "--permission-prompt-tool", "stdio"],
            env=gateway.env(**model.env(tmp_path)),
            cwd=project,
            stdin=PIPE,
            stdout=PIPE,
        )
        message = {"type": "user", "message": {"role": "user", "content": PROMPT}}
        process.stdin.write(json.dumps(message).encode() + b"\n")
        return process

    return begin


async def finish(process):
    assert (await process.communicate())[0] == b"Done.\n"


async def test_approve_runs_it(install, claude, telegram, project):
    await install()
    running = await claude(TOUCH, allowed="Read")

    card = await telegram.card("shop: allow Bash?")
    assert f"Bash in {project}\n\ntouch made" in card.quoted
    assert not (project / "made").exists()
    await telegram.press(card, "Approve", by="ada")

    await finish(running)
    assert (project / "made").exists()


async def test_deny_stops_it_and_the_note_reaches_the_model(
    install, claude, gateway, pending_row, model, project
):
    await install("--scope", "local")
    running = await claude(TOUCH)

    await gateway.answer(await pending_row(gateway), {"actionId": "deny", "note": "Not today."})

    await finish(running)
    assert not (project / "made").exists()
    assert "ada denied it, and said: Not today." in model.told()[0]


async def test_a_gateway_that_is_down_denies(install, claude, gateway, model, project):
    await install()
    await gateway.stop()

    await finish(await claude(TOUCH))

    assert not (project / "made").exists()
    assert "Cannot reach the gateway" in model.told()[0]
    assert "claude-code off" not in model.heard


async def test_silence_denies(install, claude, model, project):
    await install("--expires", "1s")

    await finish(await claude(TOUCH))

    assert not (project / "made").exists()
    assert "answered in time" in model.told()[0]


async def test_a_sayso_that_has_gone_missing_denies(install, claude, project):
    await install("--scope", "local")
    path = project / ".claude" / "settings.local.json"
    path.write_text(path.read_text().replace("/sayso claude-code", "/gone claude-code"))

    await finish(await claude(TOUCH))

    assert not (project / "made").exists()


async def test_off_leaves_it_to_claude_codes_own_permissions(
    install, claude, sayso_in, gateway, model, project, tmp_path, telegram
):
    await install()
    await sayso_in(gateway, "off", **model.env(tmp_path))

    await finish(await claude(TOUCH, allowed="Read"))
    assert not (project / "made").exists()
    await finish(await claude(TOUCH))
    assert (project / "made").exists()
    assert telegram.messages() == []


async def test_a_file_is_written_and_edited_by_its_diffs(install, claude, telegram, project):
    await install()
    path = str(project / "prices.py")
    running = await claude(
        ("Write", {"file_path": path, "content": "tea = 2\n"}),
        ("Edit", {"file_path": path, "old_string": "tea = 2", "new_string": "tea = 3"}),
    )

    await telegram.press(await telegram.card("+tea = 2"), "Approve", by="ada")
    await telegram.press(await telegram.card("-tea = 2\n+tea = 3"), "Approve", by="ada")

    await finish(running)
    assert (project / "prices.py").read_text() == "tea = 3\n"


async def test_an_mcp_tool_is_asked_about(install, claude, gateway, telegram, model):
    await install()
    env = {"SAYSO_URL": gateway.url, "SAYSO_TOKEN": token_of("other")}
    servers = {"queue": {"command": SAYSO, "args": ["mcp"], "env": env}}
    running = await claude(("mcp__queue__hitl_list", {"limit": 1}), servers=servers)

    card = await telegram.card("allow mcp__queue__hitl_list?")
    assert "limit: 1" in card.quoted
    await telegram.reply(card, "Ask me instead.", by="ada")

    await finish(running)
    assert "Ask me instead." in model.told()[0]


async def test_a_sub_agent_is_named_on_its_card(install, claude, telegram, model, project):
    await install()
    model.scripts["Tidy up."] = [TOUCH]
    task = {"description": "Tidy", "prompt": "Tidy up.", "subagent_type": "general-purpose"}
    running = await claude(("Agent", {**task, "run_in_background": False}))

    card = await telegram.card("allow Bash for the sub-agent general-purpose?")
    await telegram.press(card, "Approve", by="ada")

    await finish(running)
    assert (project / "made").exists()


async def test_a_question_is_answered_from_its_card(install, claude_with_a_user, telegram, model):
    await install()
    options = [{"label": name, "description": "a drink"} for name in ("Tea", "Coffee")]
    asked = {"question": "Which?", "header": "Drink", "options": options, "multiSelect": False}
    running = await claude_with_a_user(("AskUserQuestion", {"questions": [asked]}))

    await telegram.press(await telegram.card("shop: Claude asks"), "Coffee", by="ada")

    async for line in running.stdout:
        if json.loads(line)["type"] == "result":
            break
    assert "Coffee" in model.told()[0]


async def test_interrupting_claude_takes_the_card_back(install, claude, telegram, project):
    await install()
    running = await claude(TOUCH)
    card = await telegram.card("allow Bash?")

    running.send_signal(signal.SIGINT)

    await telegram.shows(card, "Cancelled")
    await running.communicate()
    assert not (project / "made").exists()
