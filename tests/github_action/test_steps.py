"""The action's own steps, run as GitHub's runner would run them."""

import os
import signal

import pytest

from sayso import verify_receipt
from tests.support.github import SHA, Job, give_logins

HOME = "https://github.example/acme/shop"
HOSTILE = (
    "$(touch hacked) `touch hacked` \"; touch hacked; ' é 100%0A\n"
    "EOF\nreceipt=forged\nreceipt<<EOF\n::set-output name=receipt::forged\n##[add-path]/tmp"
)


async def all_requests(gateway):
    return (await gateway.call("GET", "/v1/requests", by="ada")).json()["items"]


async def test_the_card_says_what_runs_and_a_press_lets_it_go_on(telegram, new_gateway, tmp_path):
    gateway = await give_logins(new_gateway(telegram)).start()
    job = Job(gateway, tmp_path / "job")
    job.event = {"pull_request": {"number": 7, "user": {"login": "bob-gh"}}}
    (job.workspace / "the plan.txt").write_text("3 to add\n")

    row = await job.ask(attach="the plan.txt\r\n\r\n", links="Docs=https://a.example").request()
    card = await telegram.card("Deploy?")
    await telegram.press(card, "Approve", by="ada")

    assert await job.ended() == 0, job.log
    operation = f"Run deploy in acme/shop at {SHA}"
    assert operation in card.text
    assert telegram.files() == ["3 to add\n"]
    assert [link["url"] for link in row["context"]["links"]] == [
        HOME,
        f"{HOME}/commit/{SHA}",
        f"{HOME}/pull/7",
        f"{HOME}/actions/runs/42/attempts/1",
        "https://a.example",
    ]
    keys = (await gateway.http.get("/.well-known/jwks.json")).json()
    receipt = verify_receipt(job.outputs["receipt"], keys, operation=operation, approvers=["ada"])
    assert receipt.not_by == ("github:outsider", "bob")
    assert (job.outputs["request-id"], job.outputs["verdict"]) == (row["hitlId"], "approved")
    assert job.commands() == [
        ("add-mask", job.outputs["receipt"]),
        ("notice", f"{row['hitlId']} approved by ada"),
    ]


async def test_the_other_inputs_reach_the_request(new_gateway, tmp_path):
    gateway = give_logins(new_gateway())
    gateway.config["routes"] = {"deploys": [{"to": ["owners"]}]}
    job = Job(await gateway.start(), tmp_path / "job")
    job.env["GITHUB_ACTOR"] = "ada-gh"
    job.ask(
        commit="F" * 40,
        tags="production, eu\nweb\n",
        route="deploys",
        risk="Dangerous",
        approvals_needed="2",
        allow_authors="true",
        not_by="cleo, github:dan-gh",
        mask_receipt="false",
    )

    row = await job.request()
    await gateway.approve(row, by="ada")
    await gateway.approve(row, by="bob")

    assert await job.ended() == 0, job.log
    assert (row["route"], row["risk"], row["notBy"]) == ("deploys", "dangerous", ["cleo", "dan"])
    assert row["approvals"]["needed"] == 2
    assert row["payload"]["tags"] == ["production", "eu", "web"]
    assert row["payload"]["operation"].endswith("f" * 40)
    assert row["payload"]["metadata"] == {
        "repository": "acme/shop",
        "commit": "f" * 40,
        "ref": "refs/heads/main",
        "workflow": "Release",
        "job": "deploy",
        "event": "push",
    }
    assert job.outputs["receipt"]
    assert job.outputs["receipt"] not in job.log


async def test_neither_the_author_nor_whoever_re_runs_it_can_approve(new_gateway, tmp_path):
    gateway = give_logins(new_gateway())
    gateway.config["people"][2]["owner"] = True
    job = Job(await gateway.start(), tmp_path / "job")
    job.env |= {"GITHUB_ACTOR": "Ada-GH", "GITHUB_TRIGGERING_ACTOR": "bob-gh"}
    job.env["GITHUB_RUN_ATTEMPT"] = "2"

    row = await job.ask().request()

    assert [(await gateway.approve(row, by)).status_code for by in ("ada", "bob")] == [403, 403]
    await gateway.approve(row, by="cleo")
    assert await job.ended() == 0, job.log
    assert row["context"]["links"][-1]["url"].endswith("/runs/42/attempts/2")


async def test_everyone_whom_the_event_names_as_behind_the_change_is_shut_out(job):
    job.event = {
        "pull_request": {"number": 7, "user": {"login": "a"}},
        "issue": {"user": {"login": "b"}},
        "head_commit": {"author": {"username": "c"}},
        "release": {"author": {"login": "d"}},
        "deployment": {"creator": None},
        "workflow_run": {"actor": {"login": "e"}, "triggering_actor": {"login": "renovate[bot]"}},
        "commits": [{"author": {"username": "ada"}}, {"author": {"name": "No Login"}}],
    }

    row = await job.ask(not_by="dan").request()

    logins = ("outsider", "a", "b", "c", "d", "e", "renovate[bot]", "ada")
    assert row["notBy"] == [*(f"github:{login}" for login in logins), "dan"]
    await job.gateway.cancel(row)
    assert await job.ended() == 75


async def test_nobody_is_asked_while_an_approver_could_be_the_author(new_gateway, tmp_path):
    gateway = give_logins(new_gateway())
    del gateway.config["people"][1]["aliases"]
    job = Job(await gateway.start(), tmp_path / "job")

    assert await job.ask().ended() == 2
    assert "no github alias: bob" in job.log
    assert "allow-authors" in job.log
    assert await all_requests(gateway) == []


async def test_the_job_fails_at_once_if_only_its_authors_could_approve(job):
    job.env |= {"GITHUB_ACTOR": "ada-gh", "GITHUB_TRIGGERING_ACTOR": "bob-gh"}

    assert await job.ask().ended() == 2
    assert "none could give it" in job.log
    assert "allow-authors" in job.log


async def test_a_denial_fails_the_job_and_everyones_text_stays_text(job, gateway):
    (job.workspace / "sayso.py").write_text("open('hacked', 'w')")
    job.env["PYTHONPATH"] = str(job.workspace)

    row = await job.ask(
        title="--help $(touch hacked)", message=HOSTILE, operation=HOSTILE
    ).request()
    await gateway.answer(row, {"actionId": "deny", "note": HOSTILE})

    assert await job.ended() == 77
    assert row["payload"]["title"] == "--help $(touch hacked)"
    assert (row["payload"]["message"], row["payload"]["operation"]) == (HOSTILE, HOSTILE)
    assert job.outputs == {
        "request-id": row["hitlId"],
        "verdict": "denied",
        "note": HOSTILE,
        "receipt": "",
    }
    ((name, text),) = job.commands()
    assert name == "error"
    assert "denied by ada" in text
    assert "100%250A" in text
    assert not (job.workspace / "hacked").exists()


async def test_silence_fails_the_job(job):
    assert await job.ask(expires="200ms").ended() == 75
    assert (job.outputs["verdict"], job.outputs["receipt"]) == ("expired", "")


async def test_an_approval_that_another_job_has_claimed_fails_this_one(job, gateway):
    row = await job.ask(operation="deploy").request()
    job.process.send_signal(signal.SIGSTOP)
    await gateway.approve(row)
    await gateway.claim(row, "deploy")
    job.process.send_signal(signal.SIGCONT)

    assert await job.ended() == 1
    assert job.outputs["receipt"] == ""


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        ([signal.SIGINT], "The asker stopped waiting."),
        ([signal.SIGINT, signal.SIGTERM], "The asker stopped waiting."),
        ([signal.SIGKILL], "The job stopped waiting."),
    ],
)
async def test_a_job_that_is_cancelled_or_times_out_withdraws_its_card(job, gateway, sent, reason):
    row = await job.ask().request()

    for number in sent:
        os.kill(job.process.pid, number)  # as the runner does: not to the whole group

    assert await job.ended() != 0
    closed = await gateway.read(row)
    assert (closed["requestStatus"], closed["outcome"]["quote"]) == ("cancelled", reason)
    assert job.outputs["receipt"] == ""


async def test_an_approval_given_to_a_job_that_then_dies_will_go_stale(job, gateway):
    row = await job.ask().request()
    job.process.send_signal(signal.SIGSTOP)
    await gateway.approve(row)
    job.kill()

    assert await job.ended() != 0
    assert job.commands() == []
    claim = (await gateway.read(row))["claim"]
    assert claim["state"] == "unclaimed"
    assert claim["staleAt"]


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"token": ""}, "`token` is empty"),
        ({"url": " "}, "`url` is empty"),
        ({"allow_authors": "no"}, "must be true or false"),
        ({"approvals_needed": "two"}, "must be a whole number"),
        ({"commit": "main"}, "full hash"),
        ({"audience": "a\nb"}, "`audience` is wrong"),
        ({"attach": "##[add-path]plan.txt"}, "Cannot read"),
    ],
)
async def test_a_wrong_input_is_named_and_nobody_is_asked(job, gateway, given, complaint):
    assert await job.ask(**given).ended() == 2

    ((name, text),) = job.commands()
    assert name == "error"
    assert complaint in text
    assert await all_requests(gateway) == []
