"""The manual's example role asks, and the gateway is killed before and during its next turn."""

import json
import shutil
from pathlib import Path

from tests.support.hooks import written
from tests.support.manual import ROOT, blocks_in
from tests.support.processes import is_running, lines_of
from tests.support.waiting import until

# Put before the example's script. It logs each run, and hangs in the one for `us`.
PROBE = """echo "${SAYSO_ANSWER:-first}" >> ../runs
if [ "${SAYSO_ANSWER:-}" = us ]; then sleep 600 & echo "$! $SAYSO_HISTORY_FILE" > ../hung; wait; fi
"""


async def turns_around(gateway, row):
    async def settled():
        ran = await gateway.cli("sessions", row["hitlId"], "--json", by=None)
        assert ran.code == 0, ran.err
        session = json.loads(ran.out)
        return session["status"] in ("completed", "failed") and session["turns"]

    return await until(settled, "the session to end")


async def test_an_answer_in_telegram_starts_one_turn_whenever_the_gateway_is_killed(
    telegram, new_gateway
):
    gateway = new_gateway(telegram)
    brain = shutil.copytree(ROOT / "examples/turns", gateway.folder / "brain", dirs_exist_ok=True)
    assert (
        blocks_in(ROOT / "docs" / "how-to/turns.md")[0].code in (brain / "release.sh").read_text()
    )
    gateway.write("release.sh", PROBE + (brain / "release.sh").read_text())
    await gateway.spawn()
    for title in ("Release v2?", "Release v3?"):
        await gateway.approved(title, tags=["release"])

    async def questions():
        listed = await gateway.call("GET", "/v1/requests", by="ada", kind="question")
        rows = [await gateway.delivery(row, "delivered") for row in listed.json()["items"]]
        return len(rows) == 2 and rows

    rows = await until(questions, "both agents to ask")
    cards = [card for card in telegram.messages() if "Which region goes first?" in card.text]
    await gateway.kill()
    await gateway.spawn()

    await telegram.press(cards[0], "eu", by="ada")
    await telegram.repeat_last_update()
    await telegram.press(cards[0], "us", by="bob")
    rows = [await gateway.read(row) for row in rows]
    finished, cut_off = sorted(rows, key=lambda row: row["requestStatus"])
    first, second = await turns_around(gateway, finished)
    assert first["said"] == ["Which region goes first?"]
    assert second["message"].startswith("You asked: Which region goes first?\nAnswer from ada: ")
    assert second["said"] == ["Rolled out to eu."]

    await telegram.press(cards[1], "us", by="ada")
    child, history_file = (await written(gateway, "hung"))[0].split()
    await gateway.kill()
    await until(lambda: not is_running(child), "the command to die with the gateway")
    await until(lambda: not Path(history_file).exists(), "its files to be removed")
    await gateway.start()

    _, interrupted = await turns_around(gateway, cut_off)
    assert interrupted["error"].startswith("The gateway stopped during this turn")
    assert lines_of(gateway.folder / "runs") == ["first", "first", "eu", "us"]
