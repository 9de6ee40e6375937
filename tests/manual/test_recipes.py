"""The examples of whole jobs, which need more than owners who agree to everything."""

import asyncio
import csv
import sys

import pytest

from sayso.cli import main
from tests.manual.loading import problems_with, write_brain_files
from tests.manual.running import prepare_folder
from tests.support.gateway import token_of
from tests.support.manual import ROOT, blocks_in
from tests.support.processes import lines_of
from tests.support.waiting import until

APPROVALS = ROOT / "docs" / "how-to/approvals.md"
QUEUE = ROOT / "docs" / "how-to/queue.md"
SUB_AGENTS = ROOT / "docs" / "how-to/sub-agents.md"


@pytest.fixture
async def begin():
    """Starts the example of a page that holds some text, with a key."""
    started = []

    async def start(gateway, page, text, by):
        (block,) = [it for it in blocks_in(page) if it.mark.startswith("run") and text in it.code]
        interpreter = (sys.executable, "-c") if block.language == "python" else ("sh", "-ec")
        env = gateway.env(SAYSO_URL=gateway.url, SAYSO_TOKEN=token_of(by))
        env["PATH"] = str(prepare_folder(gateway))
        process = await asyncio.create_subprocess_exec(
            *interpreter, block.code, env=env, cwd=gateway.folder, start_new_session=True
        )
        started.append(process)
        return process

    yield start
    for process in started:
        if process.returncode is None:
            process.kill()
            await process.wait()


async def next_pending(gateway):
    async def pending():
        page = await gateway.call("GET", "/v1/requests", by="ada", status="pending")
        return page.json()["items"]

    return (await until(pending, "a request"))[0]


def test_explaining_the_deployers_route_shows_the_count(tmp_path, monkeypatch, capsys):
    assert problems_with(blocks_in(APPROVALS)[0], tmp_path, monkeypatch) == []
    monkeypatch.setenv("SAYSO_CONFIG", str(tmp_path / "config.yaml"))

    assert main(["route", "explain", "--key", "ci"]) == 0
    assert "ada, bob, of whom 2 must approve" in capsys.readouterr().out


async def test_only_the_approved_revision_of_the_newsletter_is_sent(new_gateway, begin):
    gateway = new_gateway()
    write_brain_files(APPROVALS, gateway.folder)
    writer = await begin(await gateway.start(), APPROVALS, "March newsletter", by="ci")

    await gateway.answer(await next_pending(gateway), {"customReply": "shorter"})
    await gateway.approve(await next_pending(gateway))

    assert await writer.wait() == 0
    sent = await until(lambda: lines_of(gateway.folder / "brain" / "sent.txt"))
    assert sent == ["Subject: March newsletter", "", "We shipped v2. (Revised: shorter)"]


async def test_the_backlog_is_cleared_and_the_audit_names_every_approver(gateway, begin):
    await gateway.approve(await gateway.approval(tags=["refund"], approvalsNeeded=2), by="bob")
    other = await gateway.approval()
    await gateway.approval(f"Refund\n{other['hitlId']}", tags=["refund"])
    await gateway.question()
    await gateway.report(
        (await gateway.claim(await gateway.approved())).json(), ok=False, summary="No disk"
    )

    assert await (await begin(gateway, QUEUE, "sayso bulk", by="ada")).wait() == 0

    with (gateway.folder / "audit.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["verdict"], row["approvedBy"], row["resultSummary"]) for row in rows] == [
        ("approved", "bob, ada", ""),
        ("", "", ""),
        ("approved", "ada", ""),
        ("closed", "", ""),
        ("approved", "ada", "No disk"),
    ]


async def test_the_support_bots_question_shows_only_in_the_owners_dm(telegram, new_gateway, begin):
    support = await begin(await new_gateway(telegram).start(), SUB_AGENTS, "business=True", by="ci")

    await telegram.press(await telegram.card("20% off"), "Yes", by="ada")

    assert await support.wait() == 0
    assert [message.chat for message in telegram.messages()] == [telegram.dm("ada")]


async def test_a_sub_agents_question_comes_with_its_parents_note(telegram, new_gateway, begin):
    agents = await begin(await new_gateway(telegram).start(), SUB_AGENTS, "escalate_agent", by="ci")

    card = await telegram.card("May I drop the test?")
    await telegram.press(card, "no", by="ada")

    assert await agents.wait() == 0
    assert "That is not my call." in card.quoted
