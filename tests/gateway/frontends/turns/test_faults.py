"""A turn that goes wrong fails alone, and one that cannot start is not lost."""

import json
import os
import signal

from gateway.model.jobs import JobKind
from tests.support.files import WEBHOOK_SECRET
from tests.support.hooks import add_hook, written
from tests.support.processes import is_running, lines_of
from tests.support.turns import add_role, asks, begin, ended, following, question_of, send, turns_of
from tests.support.waiting import until

YES = {"answers": [{"selected": ["yes"]}]}
# Starts a process outside the group, and adds its id to the file that is named next.
STRAY = """python3 -ISc 'import subprocess
print(subprocess.Popen(["sleep", "60"], start_new_session=True).pid)' >>"""
FAULTS = {
    "echo reply; echo no route >&2; exit 3": "sh exited with status 3.",
    "kill -9 $$": "sh was killed by signal 9.",
    "yes": "sh printed a reply of over 1,048,576 bytes and was stopped.",
    "yes >&2": "sh printed over 67,108,864 bytes to standard error and was stopped.",
    r"printf 'caf\351'": "sh printed a reply that is not valid UTF-8, at byte 3.",
}


async def is_stuck(gateway, row):
    return (await gateway.read(row))["stuck"]


async def test_a_crash_a_hang_a_flood_or_bad_bytes_fail_that_turn_alone(new_gateway):
    gateway = new_gateway()
    script = f'sleep 600 & echo $! >> children; {STRAY} children; eval "$(cat)"'
    add_role(gateway, "shell", script)
    add_role(gateway, "limited", script, timeout="1s")
    await gateway.start()

    hung = await begin(gateway, "limited", "wait")
    begun = [await begin(gateway, "shell", fault) for fault in FAULTS]

    failed = [await ended(gateway, turn) for turn in begun]
    assert [(turn.status, turn.error) for turn in failed] == [
        ("failed", it) for it in FAULTS.values()
    ]
    assert failed[0].error_output == "no route"
    assert (await ended(gateway, hung)).error == "sh timed out after 1 second and was stopped."
    again = await send(gateway, failed[0], r"echo noise >&2; printf 'caf\303\251\0!'")
    assert (await ended(gateway, again)).output == "café\0!"
    await until(lambda: not any(map(is_running, lines_of(gateway.folder / "children"))))


async def test_a_hooks_agent_that_floods_fails_and_only_one_that_succeeds_leaves_a_service(
    new_gateway,
):
    gateway = new_gateway()
    for name, script in (("loud", f"{STRAY} stray; yes"), ("quiet", f"{STRAY} service")):
        add_role(gateway, name, script)
        add_hook(gateway, name, agent=name, attempts=1)
    await gateway.start()
    await gateway.approved()

    def failures():
        return gateway.ctx.read(lambda tables: tables.outbox.failing(list(JobKind), None))

    (failed,) = await until(failures, "the fire to fail")
    (stray,), (service,) = await written(gateway, "stray"), await written(gateway, "service")
    await gateway.stop()

    assert "sh printed over 67,108,864 bytes and was stopped." in repr(failed)
    await until(lambda: not is_running(stray))
    assert is_running(service)
    os.kill(int(service), signal.SIGKILL)


async def test_an_answer_whose_turn_cannot_start_is_stuck_until_it_can(database, new_gateway):
    gateway = new_gateway(database=database)
    program = gateway.write("agent.sh", '#!/bin/sh\nexec sh "$@"\n')
    program.chmod(0o755)
    script = f'[ -n "$SAYSO_ANSWER" ] || {asks("confirm", "Sure?")}; echo "$SAYSO_ANSWER" >> ran'
    role = add_role(gateway, "clerk", script)
    role.write_text(role.read_text().replace('["sh"', '["./agent.sh"'))
    await gateway.start()
    first = await ended(gateway, await begin(gateway, "clerk"))
    await written(gateway, "ran")
    program.chmod(0o644)

    await gateway.answer(question_of(first), YES)

    await until(lambda: is_stuck(gateway, question_of(first)), "the request to be stuck")
    program.chmod(0o755)
    assert (await following(gateway, first)).status == "completed"
    assert not await is_stuck(gateway, question_of(first))
    assert lines_of(gateway.folder / "ran") == ["", "yes"]


async def test_a_message_that_nothing_can_run_fails_and_says_why(new_gateway):
    gateway = new_gateway()
    add_role(gateway, "ghost", run=["no-such-program"])
    await gateway.start()

    turn = await ended(gateway, await begin(gateway, "ghost"))

    assert turn.error.startswith("no-such-program could not be started")


async def test_a_webhook_takes_turns_and_is_called_until_it_takes_one(receiver, new_gateway):
    gateway = new_gateway()
    gateway.config["webhooks"] = {"far": {"url": receiver.url, "secret": WEBHOOK_SECRET}}
    add_role(gateway, "far", webhook="far")
    add_role(gateway, "silent", webhook="far", timeout="1s")
    await gateway.start()

    async def call(number):
        return json.loads((await receiver.received(number))[number - 1].body)

    first = await begin(gateway, "far")
    question = {"kind": "confirm", "prompt": "Sure?"}
    asked = await gateway.call("POST", "/v1/turn/ask", question, by=(await call(1))["agent"])
    receiver.statuses.append(503)
    await gateway.answer(asked.json(), YES)
    await until(lambda: is_stuck(gateway, asked.json()), "the request to be stuck")

    refused, taken = await call(2), await call(3)
    assert receiver.calls[1].headers["webhook-id"] == receiver.calls[2].headers["webhook-id"]
    assert [message["content"] for message in taken["turn"]["history"]] == ["Go.", "Sure?"]
    for body, status in ((refused, 401), (taken, 200), (taken, 401)):
        reply = await gateway.call("POST", "/v1/turn/reply", {"text": "Done."}, by=body["agent"])
        assert reply.status_code == status
    assert [turn.output for turn in await turns_of(gateway, first)] == ["", "Done."]
    assert not await is_stuck(gateway, asked.json())

    silent = await ended(gateway, await begin(gateway, "silent"))
    assert "neither replied nor asked within its timeout" in silent.error


async def test_a_hooks_agent_asks_only_if_interactive_and_keeps_the_hooks_env(new_gateway):
    gateway = new_gateway()
    script = f"""[ -z "$SAYSO_ANSWER" ] || {{ echo "$FROM $SAYSO_ANSWER" >> resumed; exit; }}
    {asks("confirm", "Sure?")} >> "$FROM"; printf '\\377'"""
    add_role(gateway, "clerk", script)
    for name, agent in (("plain", "clerk"), ("chatty", {"role": "clerk", "interactive": True})):
        add_hook(gateway, name, agent=agent, env={"FROM": name}, filter={"kind": "approval"})
    await gateway.start()
    await gateway.approved()

    assert json.loads((await written(gateway, "plain"))[0])["error"]["code"] == "not_offered"
    await gateway.answer(json.loads((await written(gateway, "chatty"))[0]), YES)

    assert await written(gateway, "resumed") == ["chatty yes"]
    assert await gateway.ctx.read(lambda tables: tables.outbox.failing(list(JobKind), None)) == []
