import asyncio
import json
import signal
from datetime import datetime

import pytest

from tests.support.gateway import Ran
from tests.support.waiting import until


async def finished(process):
    out, err = await process.communicate()
    return Ran(process.returncode, out.decode(), err.decode())


async def is_waiting(process):
    """With no bots, a command says that its card is inbox-only just before it parks."""
    assert b"web inbox only" in await process.stderr.readline()


@pytest.mark.parametrize(
    ("action", "code", "out"), [("approve", 0, "approved by ada"), ("deny", 77, "denied by ada")]
)
async def test_confirm_exits_with_the_verdict(gateway, pending_row, action, code, out):
    process = await gateway.begin_cli("confirm", "Deploy v2?")
    row = await pending_row(gateway)

    await gateway.answer(row, {"actionId": action})

    ran = await finished(process)
    assert (ran.code, ran.out.strip()) == (code, out)
    assert "Waiting" not in ran.err
    assert (row["context"]["blocking"], row["payload"]["allowReply"]) == (True, False)


async def test_a_typed_yes_does_not_confirm(gateway, pending_row):
    process = await gateway.begin_cli("confirm", "Deploy v2?", "--allow-reply", "--json")

    await gateway.answer(await pending_row(gateway), {"customReply": "yes"})

    ran = await finished(process)
    assert (ran.code, json.loads(ran.out)["outcome"]["verdict"]) == (77, "replied")


@pytest.mark.parametrize(
    ("response", "out"),
    [({"answers": [{"selected": ["eu", "us"]}]}, "eu\nus\n"), ({"customReply": "Oslo"}, "Oslo\n")],
)
async def test_ask_prints_the_answer_alone(gateway, pending_row, response, out):
    process = await gateway.begin_cli("ask", "Where?", "-o", "eu", "-o", "us", "--multi")

    await gateway.answer(await pending_row(gateway), response)

    ran = await finished(process)
    assert (ran.code, ran.out) == (0, out)


async def test_expiry_is_75_unless_there_is_a_default(gateway):
    asking = ("ask", "Where?", "-o", "eu", "-o", "us", "--expires", "1ms")

    plain, defaulted = await asyncio.gather(
        gateway.cli(*asking), gateway.cli(*asking, "--default", "US")
    )

    assert (plain.code, plain.out) == (75, "")
    assert "expired" in plain.err
    assert (defaulted.code, defaulted.out) == (0, "us\n")
    assert "default" in defaulted.err


async def test_a_detached_request_carries_its_flags_and_can_be_waited_for(gateway, tmp_path):
    diff = tmp_path / "change.diff"
    diff.write_text("-v1\n+v2\n", encoding="utf-16")
    asked = await gateway.cli(
        *("confirm", "Deploy v2?", "--detach", "-m", "**Now**", "--markdown", "--risk", "HIGH"),
        *("--operation-file", str(diff), "--expires", "1h30m", "-t", "a", "-t", "b"),
        *("--metadata", "build_id=7", "--metadata", '{"retry_count": 2}', "--session", "s1"),
    )
    row = await gateway.read({"hitlId": asked.out.strip()})
    await gateway.approve(row)

    assert (await gateway.cli("wait", row["hitlId"])).code == 0
    card, context = row["payload"], row["context"]
    assert (card["message"], card["parseMode"]) == ("**Now**", "markdown")
    assert (card["operation"], card["tags"]) == ("-v1\n+v2\n", ["a", "b"])
    assert card["metadata"] == {"build_id": "7", "retry_count": 2}
    assert (row["risk"], context["sessionId"], context["blocking"]) == ("dangerous", "s1", False)
    opened, due = map(datetime.fromisoformat, (row["createdAt"], row["expiry"]["at"]))
    assert round((due - opened).total_seconds()) == 90 * 60


@pytest.mark.parametrize(
    ("command", "how"), [("confirm", signal.SIGINT), ("ask", signal.SIGTERM)], ids=str
)
async def test_a_signal_withdraws_the_card(gateway, pending_row, command, how):
    process = await gateway.begin_cli(command, "Deploy v2?", "--idempotency-key", "v2")
    row = await pending_row(gateway)
    await is_waiting(process)

    process.send_signal(how)

    ran = await finished(process)
    assert (ran.code, ran.out) == (75, "")
    assert (await gateway.read(row))["requestStatus"] == "cancelled"


async def test_a_signal_in_the_middle_of_the_create_withdraws_it_too(gateway, relay, all_rows):
    relay.faults = ["hold"]
    process = await gateway.begin_cli("confirm", "Deploy v2?", SAYSO_URL=relay.url)
    await until(lambda: not relay.faults, "the reply to be held")

    process.terminate()

    assert (await finished(process)).code == 75
    assert [row["requestStatus"] for row in await all_rows(gateway)] == ["cancelled"]


async def test_an_approval_that_races_a_signal_does_not_exit_0(gateway, relay, pending_row):
    process = await gateway.begin_cli("confirm", "Deploy v2?", SAYSO_URL=relay.url)
    await is_waiting(process)
    relay.faults = ["hold"]
    await gateway.approve(await pending_row(gateway))
    await until(lambda: not relay.faults, "the approval to be held")

    process.terminate()

    ran = await finished(process)
    assert ran.code == 128 + signal.SIGTERM
    assert "Could not withdraw" in ran.err


async def test_interrupting_wait_leaves_the_card_open(gateway):
    row = await gateway.approval()
    process = await gateway.begin_cli("wait", row["hitlId"])
    await is_waiting(process)

    process.send_signal(signal.SIGINT)

    assert await finished(process) == Ran(130, "", "")
    assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_confirm_rides_out_a_restart(gateway, pending_row):
    process = await gateway.begin_cli("confirm", "Deploy v2?")
    await is_waiting(process)

    await gateway.stop()
    await gateway.start()
    await gateway.approve(await pending_row(gateway))

    assert (await finished(process)).code == 0


async def test_the_asker_is_told_when_no_chat_takes_the_card(telegram, new_gateway, pending_row):
    gateway = new_gateway(telegram)
    gateway.config["bots"][0]["hitlChat"] = "-100404"  # A group that the bot is not in.
    await gateway.start()
    process = await gateway.begin_cli("confirm", "Deploy v2?")

    assert b"undeliverable" in await process.stderr.readline()

    await gateway.approve(await pending_row(gateway))
    assert (await finished(process)).code == 0
