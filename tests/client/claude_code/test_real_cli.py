"""The real Claude Code, with the hook installed and a scripted model."""

import asyncio
import json
import os
import pty
import re
import signal
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path

import pytest

from tests.support.claude import bundled_cli
from tests.support.gateway import SAYSO, token_of
from tests.support.waiting import until

PROMPT = "Follow the script."
TOUCH = ("Bash", {"command": "touch made", "description": "Make a file"})


@pytest.fixture
async def gateway(telegram, new_gateway):
    return await new_gateway(telegram).start()


@pytest.fixture
def install(gateway, model, sayso_in, tmp_path):
    async def run(*flags, **permissions):
        settings = Path(model.env(tmp_path)["CLAUDE_CONFIG_DIR"]) / "settings.json"
        settings.parent.mkdir()
        settings.write_text(json.dumps({"permissions": permissions}))
        (tmp_path / "token").write_text(token_of("ci"))
        flags = ("--token-file", str(tmp_path / "token"), *flags)
        ran = await sayso_in(gateway, "install", *flags, **model.env(tmp_path))
        assert ran.code == 0, ran.err

    return run


@pytest.fixture
def claude(gateway, model, project, tmp_path):
    """Starts it with Bash allowed in advance, so that nothing but the hook can stop a command."""

    async def begin(*script, allowed="Bash", servers=None, **env):
        model.scripts[PROMPT] = script
        flags = ["--permission-mode", "default", "--strict-mcp-config", "--allowedTools", allowed]
        flags += ["--mcp-config", json.dumps({"mcpServers": servers or {}})]
        return await asyncio.create_subprocess_exec(
            *[bundled_cli(), "-p", PROMPT, *flags],
            env=gateway.env(**model.env(tmp_path), **env),
            cwd=project,
            stdin=DEVNULL,
            stdout=PIPE,
        )

    return begin


@pytest.fixture
def claude_with_a_user(gateway, model, project, tmp_path):
    """Plain `claude -p` has no AskUserQuestion. One that could prompt on its input has."""

    async def begin(*script, mode="default"):
        model.scripts[PROMPT] = script
        process = await asyncio.create_subprocess_exec(
            *[bundled_cli(), "-p", "--verbose", "--strict-mcp-config"],
            *["--input-format", "stream-json", "--output-format", "stream-json"],
            *["--permission-mode", mode, "--permission-prompt-tool", "stdio"],
            env=gateway.env(**model.env(tmp_path)),
            cwd=project,
            stdin=PIPE,
            stdout=PIPE,
        )
        message = {"type": "user", "message": {"role": "user", "content": PROMPT}}
        process.stdin.write(json.dumps(message).encode() + b"\n")
        return process

    return begin


@pytest.fixture
async def claude_on_a_terminal(gateway, model, project, tmp_path):
    """Starts the terminal interface, and gives a way to press Enter at its prompt."""
    keyboard, terminal = pty.openpty()
    screen = bytearray()
    loop = asyncio.get_running_loop()
    loop.add_reader(keyboard, lambda: screen.extend(os.read(keyboard, 65536)))

    async def say_yes_once(done):
        """The prompt ignores keys that come just after it has opened."""
        await until(lambda: b"proceed?" in screen, "the prompt")
        await until(lambda: done() or not os.write(keyboard, b"\r"), "the yes to be taken")

    async def begin(*script):
        model.scripts[PROMPT] = script
        env = gateway.env(**model.env(tmp_path), TERM="xterm")
        known = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [env["ANTHROPIC_API_KEY"]]},
            "projects": {str(project): {"hasTrustDialogAccepted": True}},
        }
        (Path(env["CLAUDE_CONFIG_DIR"]) / ".claude.json").write_text(json.dumps(known))
        await asyncio.create_subprocess_exec(
            *[bundled_cli(), "--strict-mcp-config", "--permission-mode", "default", PROMPT],
            **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
            env=env,
            cwd=project,
            start_new_session=True,
        )
        return say_yes_once

    yield begin
    loop.remove_reader(keyboard)
    os.close(keyboard)
    os.close(terminal)


async def finish(process):
    assert (await process.communicate())[0] == b"Done.\n"


async def finish_with_nobody_at_the_desk(process):
    async for line in process.stdout:
        if json.loads(line)["type"] == "result":
            break
    process.stdin.close()
    await process.communicate()


async def test_approve_runs_it_and_the_card_says_so(install, claude, telegram, project):
    await install()
    running = await claude(TOUCH, allowed="Read")

    card = await telegram.card("shop: allow Bash?")
    assert f"Claude Code in {project}" in card.text
    assert 'command: "touch made"' in card.text
    assert not (project / "made").exists()
    await telegram.press(card, "Approve", by="ada")

    await finish(running)
    assert (project / "made").exists()
    await telegram.shows(card, "It ran")


async def test_a_failed_command_is_said_to_have_failed_and_its_output_stays_out(
    install, claude, gateway, pending_row
):
    await install()
    running = await claude(("Bash", {"command": "echo private; exit 3"}))
    row = await pending_row(gateway)
    await gateway.approve(row)

    await finish(running)
    result = (await gateway.read(row))["result"]
    assert (result["ok"], result["summary"]) == (False, "Exit code 3.")


async def test_every_tool_that_runs_or_writes_gets_a_card_and_reading_gets_none(
    install, claude, gateway, pending_row, all_rows, project
):
    await install()
    (project / "notes.txt").write_text("tea")
    task = {"description": "Tidy", "prompt": "Tidy up.", "run_in_background": False}
    acting = [
        ("Monitor", {"command": "touch made", "description": "Watch", "timeout_ms": 1000}),
        ("PowerShell", {"command": "New-Item made"}),
        ("Agent", {**task, "isolation": "worktree"}),
    ]
    running = await claude(
        ("Read", {"file_path": str(project / "notes.txt")}),
        ("Agent", task),
        *acting,
        allowed="Monitor,PowerShell",
        CLAUDE_CODE_USE_POWERSHELL_TOOL="1",
    )

    for tool, _ in acting:
        row = await pending_row(gateway)
        assert row["payload"]["call"]["name"] == tool
        await gateway.answer(row, {"actionId": "deny"})

    await finish(running)
    assert len(await all_rows(gateway)) == len(acting)
    assert not (project / "made").exists()


async def test_a_tool_that_passes_gets_a_card_where_claude_code_would_prompt(
    install, claude, gateway, pending_row, model, tmp_path
):
    await install()
    (tmp_path / "outside.txt").write_text("far away")
    running = await claude(("Read", {"file_path": str(tmp_path / "outside.txt")}))
    row = await pending_row(gateway)
    await gateway.approve(row)

    await finish(running)
    assert "far away" in model.told()[0]
    assert (await gateway.read(row))["result"]["ok"]


@pytest.mark.parametrize("flags", [("--tools", "*"), ("--only-prompts",)])
async def test_an_approved_plan_is_not_asked_again_at_the_desk(
    flags, install, claude_with_a_user, telegram, model
):
    async def write_the_plan():
        plan = Path(re.search(r"/[\w/.-]+/plans/[\w-]+\.md", model.received)[0])
        plan.parent.mkdir(exist_ok=True)
        plan.write_text("1. Boil the water.\n2. Add tea.")

    await install(*flags)
    model.before_step[0] = write_the_plan
    running = await claude_with_a_user(("ExitPlanMode", {}), mode="plan")

    card = await telegram.card("shop: approve Claude's plan?")
    assert "2. Add tea." in card.text
    await telegram.press(card, "Approve", by="ada")

    await finish_with_nobody_at_the_desk(running)
    assert "approved your plan" in model.told()[0]
    await telegram.shows(card, "It ran")


async def test_one_approval_releases_a_call_that_an_ask_rule_holds(
    install, claude_with_a_user, telegram, project
):
    await install(ask=["Bash(touch *)"])
    running = await claude_with_a_user(TOUCH)

    await telegram.press(await telegram.card("allow Bash?"), "Approve", by="ada")

    await finish_with_nobody_at_the_desk(running)
    assert (project / "made").exists()
    assert len(telegram.messages()) == 1


async def test_a_call_that_a_deny_rule_stops_is_said_not_to_have_run(
    install, claude, gateway, pending_row, project
):
    await install(deny=["Bash(touch *)"])
    running = await claude(TOUCH)
    row = await pending_row(gateway)
    await gateway.approve(row)

    await finish(running)
    assert not (project / "made").exists()
    assert "did not run it" in (await gateway.read(row))["result"]["summary"]


async def test_with_only_prompts_what_was_allowed_in_advance_gets_no_card(
    install, claude_with_a_user, gateway, pending_row, all_rows, model, project
):
    await install("--only-prompts", allow=["Bash(touch allowed)"], ask=["Bash(touch made)"])
    allowed, refused = (("Bash", {"command": f"touch {name}"}) for name in ("allowed", "refused"))
    running = await claude_with_a_user(allowed, TOUCH, refused)

    approved = await pending_row(gateway)
    await gateway.approve(approved)
    await gateway.answer(await pending_row(gateway), {"actionId": "deny", "note": "Enough."})

    await finish_with_nobody_at_the_desk(running)
    assert sorted(path.name for path in project.iterdir()) == ["allowed", "made"]
    assert len(await all_rows(gateway)) == 2
    assert (await gateway.read(approved))["result"]["ok"]
    assert "Enough." in model.told()[2]


async def test_a_yes_at_the_desk_takes_the_card_back(
    install, claude_on_a_terminal, telegram, project
):
    await install("--only-prompts")
    say_yes_once = await claude_on_a_terminal(TOUCH)
    card = await telegram.card("allow Bash?")

    await say_yes_once((project / "made").exists)

    await telegram.shows(card, "answered at the desk")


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
    assert "claude-code off" not in model.received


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


async def test_a_file_is_written_and_then_edited_by_its_diff(install, claude, telegram, project):
    await install()
    path = str(project / "prices.py")
    running = await claude(
        ("Write", {"file_path": path, "content": "tea = 2\n"}),
        ("Edit", {"file_path": path, "old_string": "tea = 2", "new_string": "tea = 3"}),
    )

    await telegram.press(await telegram.card("allow Write?"), "Approve", by="ada")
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
    await telegram.shows(card, "It ran")


@pytest.mark.parametrize("flags", [(), ("--only-prompts",)])
async def test_a_question_is_answered_from_its_card(
    flags, install, claude_with_a_user, telegram, model
):
    await install(*flags)
    options = [
        {"label": name, "description": "a drink", "preview": f"[ {name} ]"}
        for name in ("Tea", "Coffee")
    ]
    asked = {"question": "Which?", "header": "Drink", "options": options, "multiSelect": False}
    running = await claude_with_a_user(("AskUserQuestion", {"questions": [asked]}))

    card = await telegram.card("shop: Claude asks")
    assert "[ Tea ]" in card.text
    await telegram.press(card, "Coffee", by="ada")

    await finish_with_nobody_at_the_desk(running)
    assert "Coffee" in model.told()[0]


async def test_interrupting_claude_takes_the_card_back(install, claude, telegram, project):
    await install()
    running = await claude(TOUCH)
    card = await telegram.card("allow Bash?")

    running.send_signal(signal.SIGINT)

    await telegram.shows(card, "Cancelled")
    await running.communicate()
    assert not (project / "made").exists()
