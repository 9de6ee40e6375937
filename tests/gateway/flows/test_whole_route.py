"""One question from supervisors to an outside responder to the on-call group."""

import json

from tests.support.routes import (
    add_responder,
    add_route,
    add_supervisors,
    asked,
    pick,
    reaches_tier,
)


async def test_it_goes_the_way_that_explain_predicted_across_restarts(slack, receiver, new_gateway):
    gateway = new_gateway(slack)
    gateway.config["people"][2]["groups"] = ["oncall"]
    gateway.config["chats"] = {"ops": slack.address(slack.team_chat)}
    add_supervisors(gateway, "triage", "lead", runs=["deploy-*"])
    add_responder(gateway, receiver)
    add_route(
        gateway,
        {"to": ["supervisor:*"], "agree": 2, "minConfidence": 0.8},
        {"to": ["webhook:tickets"], "timeout": "5s"},
        {"to": ["group:oncall"], "chat": "ops"},
        "owners",
        name="deploys",
    )
    await gateway.spawn()
    explained = await gateway.cli("route", "explain", "deploys", "--run", "deploy-7", "--json")
    predicted = [
        (stage["machines"], stage["people"], stage["chats"])
        for stage in json.loads(explained.out)["stages"]
    ]
    assert predicted[:3] == [
        (["key:triage", "key:lead"], [], []),
        (["webhook:tickets"], [], []),
        ([], ["cleo"], [slack.address(slack.team_chat)]),
    ]

    row = await gateway.question("To staging?", ["yes", "no"], route="deploys", runId="deploy-7")
    first = await gateway.answer(row, pick("yes", confidence=0.9, rationale="Green."), by="triage")
    await gateway.kill()
    await gateway.spawn()
    second = await gateway.answer(row, pick("no", confidence=0.95, rationale="Friday."), by="lead")
    assert [(reply.status_code, reply.json()["tier"]) for reply in (first, second)] == [
        (202, 0),
        (202, 1),
    ]
    question = await asked(receiver, row)
    assert [vote["by"] for vote in question["request"]["votes"]] == ["key:triage", "key:lead"]
    await gateway.kill()
    await gateway.spawn()

    await reaches_tier(gateway, row, 2)
    card = await slack.card("To staging?", slack.team_chat)
    assert "“triage” voted (confidence 0.9)" in card.text
    assert "yes\nGreen." in card.quoted
    assert "no\nFriday." in card.quoted
    late = {"token": question["token"], "response": pick("yes")}
    assert (await gateway.http.post(question["answerUrl"], json=late)).status_code == 403
    await slack.press(card, "yes", by="ada")
    await slack.told("ada", "does not name you")
    await slack.press(card, "no", by="cleo")
    decided = await gateway.decided(row)
    assert (decided["respondedBy"], decided["outcome"]["quote"]) == ("cleo", "no")
    assert len(slack.messages()) == 1
