"""Routes, votes and two-person approval, as the SDK and the command line meet them."""

import pytest

from sayso import ForbiddenError
from tests.support.routes import add_route, add_supervisors


@pytest.fixture
async def gateway(new_gateway):
    gateway = new_gateway()
    gateway.config["people"][0]["aliases"] = ["github:ada-l"]
    add_supervisors(gateway, "triage", "lead", "starter")
    machines = {"to": ["supervisor:*"], "agree": 2, "minConfidence": 0.8}
    add_route(gateway, machines, "person:cleo", "owners", name="deploys")
    return await gateway.start()


async def test_a_supervisor_votes_and_another_passes_it_on(gateway, connect):
    question = ("ask", "Where?", "-o", "eu", "-o", "us", "--detach", "--run", "deploy-7")
    asked = await gateway.cli(*question, "--route", "deploys", "--started-by", "starter")
    hitl_id = asked.out.strip()
    with pytest.raises(ForbiddenError):
        await connect(gateway, "starter").answer(hitl_id, answers=[{"selected": ["eu"]}])

    sure = ("--confidence", "0.9", "--rationale", "Most users are there.")
    voted = await gateway.cli("answer", hitl_id, "eu", *sure, by="triage")
    passed = await gateway.cli(
        "escalate", hitl_id, "--reason", "Costly.", "--advice", "us", by="lead"
    )
    request = await connect(gateway, "cleo").escalate(hitl_id, "Not mine.")

    assert (voted.out, passed.out) == ("recorded; still pending\n", "pending at tier 1\n")
    assert (request.route, request.tier, len(request.votes)) == ("deploys", 2, 1)
    assert [advice["by"] for advice in request.advice] == ["key:lead", "cleo"]
    shown = " ".join((await gateway.cli("show", hitl_id)).out.split())
    assert "Route deploys, tier 2" in shown
    assert "Votes key:triage (confidence 0.9): eu; Most users are there." in shown
    assert "Advice key:lead: Costly.; us cleo: Not mine." in shown


async def test_one_of_two_approvals_is_not_an_approval(gateway, connect):
    request = await connect(gateway).request_approval("Pay?", approvals_needed=2)

    first = await connect(gateway, "ada").answer(request, action_id="approve")
    second = await connect(gateway, "bob").answer(request, action_id="approve")

    assert (bool(first), first.approvals.needed, first.approvals.by) == (False, 2, ("ada",))
    assert (bool(second), second.summary) == (True, "approved by ada, bob")


async def test_not_by_shuts_a_person_out(gateway):
    not_by = ("--not-by", "dan", "--not-by", "github:Ada-L")
    flags = (*not_by, "--on-timeout", "escalate", "--expires", "1h", "--detach")
    row = {"hitlId": (await gateway.cli("confirm", "Pay?", *flags)).out.strip()}

    assert (await gateway.approve(row, by="ada")).status_code == 403
    assert (await gateway.approve(row, by="bob")).status_code == 200
