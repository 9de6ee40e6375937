import signal

from tests.support.gateway import token_of

QUESTIONS = [
    {
        "question": "Which database?",
        "header": "Database",
        "options": [{"label": "SQLite", "description": "one file"}, {"label": "PostgreSQL"}],
        "multiSelect": False,
    },
    {
        "question": "Which checks?",
        "header": "",
        "options": [{"label": "lint", "description": ""}, {"label": "types"}, {"label": "tests"}],
        "multiSelect": True,
    },
]


async def test_a_command_runs_once_it_is_approved_and_only_once(telegram, new_gateway, hook, event):
    gateway = await new_gateway(telegram).start()
    command = {"command": "rm -rf build/*.o dist/*.whl", "description": "Clean up"}
    sent = event("Bash", command, cwd="/home/ada/shop/api", agent_id="a41", agent_type="tidier")
    runs = [await hook(gateway, sent, CLAUDE_PROJECT_DIR="/home/ada/shop") for _ in range(2)]

    card = await telegram.card("shop: allow Bash for the sub-agent tidier?")
    assert "It has moved to /home/ada/shop/api\nSub-agent: tidier (a41)" in card.text
    assert 'command: "rm -rf build/*.o dist/*.whl"\n  description: "Clean up"' in card.text
    assert "\nClean up" in card.quoted
    await telegram.press(card, "Approve", by="ada")

    assert sorted([await run.allows() for run in runs]) == [False, True]
    assert len(telegram.messages()) == 1


async def test_a_note_and_a_reply_reach_the_model_and_neither_approves(
    gateway, hook, event, pending_row
):
    for response, said in [
        ({"actionId": "deny", "note": "Use make clean."}, "Use make clean."),
        ({"customReply": "yes, but keep the logs"}, "yes, but keep the logs"),
    ]:
        running = await hook(gateway, event())
        await gateway.answer(await pending_row(gateway), response)

        assert said in await running.denial()


async def test_only_that_exact_call_is_remembered(gateway, hook, event, pending_row):
    first = await hook(gateway, event())
    await gateway.answer(await pending_row(gateway), {"actionId": "approve_and_remember"})
    assert await first.allows()

    reworded = {"command": "rm -rf build", "description": "Tidy"}
    another_session = "7a1d2c3b-4e5f-4a6b-8c7d-9e0f1a2b3c4d"
    real_id = "toolu_01XyZ9aBcDeFgHiJkLmNoPqR"
    again = event("Bash", reworded, session_id=another_session, tool_use_id=real_id)
    assert await (await hook(gateway, again)).allows()

    for different in (
        event("Bash", {"command": "rm -rf /"}),
        event("Bash", {"command": "rm -rf build", "dangerouslyDisableSandbox": True}),
        event("PowerShell"),
        event(cwd="/home/ada/shop/api"),
    ):
        running = await hook(gateway, different, CLAUDE_PROJECT_DIR="/home/ada/shop")
        await gateway.cancel(await pending_row(gateway), by="ada")
        await running.denial()

    elsewhere = await hook(gateway, event(cwd="/home/ada/blog"), "--remember", "2h")
    row = await pending_row(gateway)
    assert row["payload"]["actions"][-1]["label"] == "Allow for 2 hours"
    await gateway.cancel(row, by="ada", reason="Wrong project.")
    assert "Wrong project." in await elsewhere.denial()

    await hook(gateway, event("Bash", {"command": "sayso claude-code off"}))
    assert "remember" not in (await pending_row(gateway))["payload"]


async def test_a_person_answers_claudes_questions(gateway, hook, event, pending_row):
    asked = {"questions": QUESTIONS, "answers": {"Which database?": "made up"}}
    running = await hook(gateway, event("AskUserQuestion", asked))
    answers = [{"text": "MariaDB"}, {"selected": ["lint", "tests"]}]
    await gateway.answer(await pending_row(gateway), {"answers": answers})

    decision = await running.decision()
    assert decision["permissionDecision"] == "allow"
    assert decision["updatedInput"] == {
        "questions": QUESTIONS,
        "answers": {"Which database?": "MariaDB", "Which checks?": "lint, tests"},
    }

    running = await hook(gateway, event("AskUserQuestion", asked))
    await gateway.answer(await pending_row(gateway), {"customReply": "You choose."})
    assert set((await running.decision())["updatedInput"]["answers"].values()) == {"You choose."}


async def test_silence_denies_and_leaves_no_open_card_whatever_the_credential(
    new_gateway, hook, event, all_rows
):
    gateway = new_gateway()
    gateway.add_key("claude", model=True)
    await gateway.start()
    question = event("AskUserQuestion", {"questions": QUESTIONS})
    waiting = [
        await hook(gateway, event(), "--expires", "1s"),
        await hook(gateway, question, "--expires", "1s"),
        await hook(gateway, event(), "--expires", "1s", by="claude"),
    ]

    for running in waiting:
        assert "in time" in await running.denial()
    closed = [row["requestStatus"] for row in await all_rows(gateway)]
    assert sorted(closed) == ["cancelled", "expired", "expired"]


async def test_a_models_key_and_an_agents_token_ask_under_their_roles(
    new_gateway, hook, event, pending_row
):
    gateway = new_gateway()
    gateway.add_key("claude", model=True)
    gateway.write("role-reader.md", "---\ncapabilities: []\n---\n")
    await gateway.start()
    coder = await gateway.register("coder")
    reader = await gateway.register("reader", role="reader")

    for token in (token_of("claude"), coder["token"]):
        running = await hook(gateway, event(), SAYSO_TOKEN=token)
        await gateway.approve(await pending_row(gateway))
        assert await running.allows()

    running = await hook(gateway, event(), SAYSO_TOKEN=reader["token"])
    assert "lacks hitl:request" in await running.denial()


async def test_every_fault_is_a_denial_that_names_its_cause(gateway, hook, event, all_rows):
    faults = {
        "not JSON": await hook(gateway, b"\xff{"),
        "needs `questions`": await hook(gateway, event("AskUserQuestion", {"questions": [1]})),
        "does not accept this token": await hook(gateway, event(), SAYSO_TOKEN="wrong"),
        "token file": await hook(gateway, event(), "--token-file", str(gateway.folder / "none")),
        "route": await hook(gateway, event(), "--route", "nowhere"),
    }

    for cause, running in faults.items():
        assert cause in await running.denial()
    assert await all_rows(gateway, status="pending") == []


async def test_a_gateway_that_is_down_denies_unless_the_hook_is_off(new_gateway, hook, event):
    gateway = new_gateway()

    await gateway.cli("claude-code", "off")
    assert await (await hook(gateway, event())).output() is None

    await gateway.cli("claude-code", "on")
    output = await (await hook(gateway, event())).output()
    decision = output["hookSpecificOutput"]
    assert decision["permissionDecision"] == "deny"
    assert "Cannot reach the gateway" in decision["permissionDecisionReason"]
    assert "claude-code off" in output["systemMessage"]
    assert "claude-code off" not in decision["permissionDecisionReason"]


async def test_a_proxy_with_no_gateway_behind_it_does_not_hold_claude_for_a_cards_life(
    gateway, relay, hook, event
):
    relay.faults = [b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n"] * 1000

    assert "HTTP 502" in await (await hook(gateway, event(), SAYSO_URL=relay.url)).denial()


async def test_an_interrupted_hook_takes_its_card_back(
    telegram, new_gateway, hook, event, all_rows
):
    gateway = await new_gateway(telegram).start()
    running = await hook(gateway, event())
    card = await telegram.card("allow Bash?")

    running.process.send_signal(signal.SIGTERM)

    await telegram.shows(card, "Cancelled")
    assert (await running.process.communicate())[0] == b""
    assert running.process.returncode != 0
