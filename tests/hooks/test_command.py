"""`sayso hooks`. Failures and their replay are tested with delivery."""

import json

from tests.support.hooks import add_hook, written

BODY = "{{title}} was {{decision}}"


async def test_list_and_test_need_no_running_gateway_and_run_nothing(new_gateway):
    gateway = new_gateway()
    wanted = {"tags": "news", "decision": "denied"}
    add_hook(gateway, "mail/send", "{{payload}} " + BODY, sh="touch ran", filter=wanted)
    gateway.write_config()

    listed = await gateway.cli("hooks", "list", by=None)
    tried = await gateway.cli("hooks", "test", "mail/send", by=None)

    assert 'mail/send\n  on hitl:responded where decision: "denied"; tags: "news"' in listed.out
    assert "would fire" in tried.out
    assert '"message":' in tried.out and '"operation":' in tried.out
    assert tried.out.endswith(" was denied\n")
    assert not (gateway.folder / "ran").exists()


async def test_a_hook_can_be_tried_against_a_real_request(new_gateway):
    gateway = new_gateway()
    wanted = {"kind": "approval", "route": "gone", "call.name": ["refund", "charge"]}
    add_hook(gateway, "send", BODY, sh="true", filter=wanted)
    passing = {"rule": "ships", "route": "release", "call.name": "deploy"}
    add_hook(gateway, "log", "{{rule}} {{route}} {{title}}", sh="cat >> log", filter=passing)
    gateway.config["routes"] = {"release": [{"to": "owners"}]}
    gateway.config["rules"] = [{"name": "ships", "when": 'key == "ci"', "route": "release"}]
    await gateway.start()
    await gateway.approved("Test?", call={"name": "test"})
    row = await gateway.approved("Deploy?", call={"name": "deploy"})
    assert await written(gateway, "log") == ["ships release Deploy?"]

    as_json = await gateway.cli("hooks", "test", "send", row["hitlId"], "--json", by=None)
    as_text = await gateway.cli("hooks", "test", "send", row["hitlId"], by=None)

    tried = json.loads(as_json.out)
    assert (tried["matches"], tried["text"]) == (False, "Deploy? was approved")
    assert [each["field"] for each in tried["mismatches"]] == ["route", "call.name"]
    assert as_text.out.splitlines()[:3] == [
        f"send would not fire on {row['hitlId']}. Nothing was run.",
        '  route is "release", and the filter wants "gone".',
        '  call.name is "deploy", and the filter wants "refund" or "charge".',
    ]
    assert "can never match" in as_text.err


async def test_an_unknown_hook_gets_a_suggestion(new_gateway):
    gateway = new_gateway()
    add_hook(gateway, "send", sh="true")
    gateway.write_config()

    ran = await gateway.cli("hooks", "test", "sedn", by=None)

    assert ran.code != 0
    assert "Did you mean `send`?" in ran.err
