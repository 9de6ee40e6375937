"""`sayso rules explain` and `replay`, and `sayso route explain` under rules."""

import asyncio
import copy
import json
from datetime import timedelta

import pytest

from gateway.features.rules.sql import BATCH
from gateway.model import clock
from gateway.model.json_model import iso
from sayso.cli import main
from tests.support.allowances import BUDGET, allow
from tests.support.files import contents_of
from tests.support.formats import FORMATS, load_dump
from tests.support.gateway import Ran, token_of

NO_DROPS = {"name": "no-drops", "when": 'operation.contains("DROP TABLE")', "deny": "By hand."}
BIG_REFUNDS = {
    "name": "big-refunds",
    "when": 'key == "ci" && call.name == "refund" && call.arguments.eur > 500',
    "to": ["group:finance"],
    "approvalsNeeded": 2,
}
PASSWORD = "correct-horse-battery-9"
ALL = ("--window", "all", "--json")


def refund(eur):
    return {"name": "refund", "arguments": {"eur": eur}}


def with_a_team(gateway):
    for person in gateway.config["people"][2:]:
        person["groups"] = ["finance"]
    gateway.config["routes"] = {"small": [{"to": ["person:bob"]}]}
    gateway.config["rules"] = copy.deepcopy([NO_DROPS, BIG_REFUNDS])
    gateway.write_config()
    return gateway


@pytest.fixture
def sayso(monkeypatch, capsys):
    """Runs a command in this process, as the operator of a gateway."""

    async def run(gateway, *words):
        monkeypatch.setenv("SAYSO_CONFIG", str(gateway.config_path))
        capsys.readouterr()
        code = await asyncio.to_thread(main, [str(word) for word in words])
        return Ran(code, *capsys.readouterr())

    return run


def draft_of(gateway, folder, **changes):
    folder.mkdir(exist_ok=True)
    (folder / "draft.yaml").write_text(json.dumps(gateway.config | changes, indent=2))
    return folder / "draft.yaml"


async def test_explain_says_why_each_rule_applies_and_who_would_be_asked(new_gateway, sayso):
    gateway = with_a_team(new_gateway())
    before = contents_of(gateway.folder)
    flags = ("--key", "ci", "--call", "refund", "--arguments", '{"eur": 900}')

    ran = await sayso(gateway, "rules", "explain", *flags, "--route", "small")
    by_route = await sayso(gateway, "route", "explain", "small", *flags)

    assert ran.out.splitlines() == [
        'no-drops does not match: operation.contains("DROP TABLE")',
        '  operation is "refund(eur=900)"',
        f"big-refunds matches: {BIG_REFUNDS['when']}",
        "",
        "Route: none, so there is one tier. Request: approval, risk moderate. Nothing was sent.",
        "The rule big-refunds governs it, and says who is asked.",
        "The route small, which the asker chose, does not count.",
        "",
        "Tier 0, at once",
        "  People: cleo, dan, of whom 2 must approve",
        "  Card: the inbox",
        "",
        "It waits there until someone answers.",
    ]
    assert by_route.out.splitlines()[:-1] == ran.out.splitlines()[4:-1]
    assert contents_of(gateway.folder) == before


async def test_explain_tells_of_a_denial_an_error_and_no_rule(new_gateway, sayso):
    gateway = with_a_team(new_gateway())

    async def explain(*flags, **fields):
        return await sayso(gateway, "rules", "explain", json.dumps(fields), *flags)

    denied = await explain("--json", operation="DROP TABLE users")
    as_text = await explain(key="ci", call=refund("5000"))
    small = await explain("--key", "ci", "--arguments", '{"eur": 5}', call=refund(900))
    no_key = await explain(call=refund(900))
    secret = await explain(key="ci", call={"name": "refund", "arguments": {"password": PASSWORD}})

    assert json.loads(denied.out)["denial"] == "By hand." and not json.loads(denied.out)["stages"]
    assert as_text.code == 1 and "refused with rule_error" in as_text.out
    assert 'call.arguments.eur > 500\n  call.arguments.eur is "5000"' in as_text.out
    assert "call.arguments.eur is 5\n" in small.out and "People: ada, bob\n" in small.out
    assert "No rule governs it, so only owners may approve." in small.out
    assert "give --key" in no_key.out
    assert "`eur` is missing" in secret.out and PASSWORD not in secret.out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["explain", "--key", "cii"], "Did you mean `ci`?"),
        (["explain", "{nope"], "not valid JSON"),
        (["explain", '{"titel": "x"}'], "titel"),
        (["explain", "--arguments", "{}"], "call.name"),
        (["explain", "hitl_1", "--risk", "safe"], "not both"),
        (["explain", "hitl_1"], "No gateway has stored requests"),
        (["replay", "--config", "nowhere.yaml"], "no such file"),
    ],
)
async def test_bad_input_names_its_cause(new_gateway, sayso, words, cause):
    ran = await sayso(with_a_team(new_gateway()), "rules", *words)

    assert ran.code != 0 and cause in ran.err


async def test_explain_agrees_with_the_gateway_on_who_is_there(new_gateway, sayso):
    gateway = with_a_team(new_gateway())
    gateway.config["people"][2]["backup"] = "bob"
    await gateway.start()
    away = {"awayUntil": iso(clock.now() + timedelta(days=1))}
    assert (await gateway.call("PUT", "/v1/me/settings", away, by="cleo")).is_success
    row = await gateway.approval(call=refund(900), notBy=["ada"])

    explained = json.loads((await sayso(gateway, "rules", "explain", row["hitlId"], "--json")).out)

    (stage,) = explained["stages"]
    assert (explained["rule"], explained["approvalsNeeded"]) == (row["rule"], 2)
    assert (stage["people"], stage["away"]) == (["bob", "dan"], ["cleo"])
    for person in stage["people"]:
        await gateway.approve(row, by=person)
    assert (await gateway.read(row))["approved"]


async def test_explain_names_the_allowance_that_would_pass_it(new_gateway, sayso):
    gateway = await with_a_team(new_gateway()).start()
    assert (await allow(gateway, budget=BUDGET)).is_success
    spent = await gateway.approval(call=refund(400))

    async def allowance_for(eur):
        sent = json.dumps({"key": "ci", "call": refund(eur)})
        return json.loads((await sayso(gateway, "rules", "explain", sent, "--json")).out)[
            "allowance"
        ]

    assert await allowance_for(100) == spent["outcome"]["grantId"]
    assert await allowance_for(101) is None


async def test_replay_lists_what_a_draft_would_change(database, new_gateway, sayso, tmp_path):
    gateway = with_a_team(new_gateway(database=database))
    (gateway.folder / ".env").write_text(f"CI_KEY={token_of('ci')}")
    gateway.config["keys"][0]["token"] = "${CI_KEY}"
    await gateway.start()
    agent = await gateway.register("helper")
    await gateway.question(by=agent)
    await gateway.approval(call=refund(50), route="small", onTimeout="escalate", expiresInMs=10**6)
    await gateway.approval(call=refund(900), approvalsNeeded=2)
    moved = await gateway.approval(call=refund(20))
    reassignment = {"to": ["bob"], "reason": "Ada is busy."}
    path = f"/v1/requests/{moved['hitlId']}/reassign"
    assert (await gateway.call("POST", path, reassignment, by="ada")).is_success
    schema = {"type": "object", "properties": {"eur": {"type": "number"}}}
    edited = await gateway.approval(call=refund(30), editable={"schema": schema})
    await gateway.answer(edited, {"actionId": "approve", "data": {"eur": 300}})
    first = await gateway.approval(call=refund(901))
    rows = {
        "edited": edited,
        "fewer": first,
        "its revision": await gateway.approval(call=refund(902), supersedes=first["hitlId"]),
        "governed": await gateway.approval("\x1b[2J\u202eBig\nhitl_forged", call=refund(200)),
        "allowed": await gateway.approval(operation="DROP TABLE old"),
        "denied": await gateway.approval(operation=f"PASSWORD={PASSWORD} ./wipe"),
        "refused": await gateway.approval(by="other", tags=["paid"]),
    }
    rules = [
        {"name": "no-wipes", "when": 'operation.contains("wipe")', "deny": "No."},
        {"name": "paid", "when": '"paid" in tags && metadata.eur > 1', "risk": "dangerous"},
        {**BIG_REFUNDS, "when": BIG_REFUNDS["when"].replace("500", "100"), "approvalsNeeded": 1},
    ]
    draft = draft_of(gateway, tmp_path / "elsewhere", rules=rules)

    async def replay(draft, *flags):
        return (await sayso(gateway, "rules", "replay", "--config", draft, *flags)).out

    report = json.loads(await replay(draft, "--window", "30d", "--json"))
    text = await replay(draft, "--window", "1h")

    names = {row["hitlId"]: name for name, row in rows.items()}
    assert {names[it["hitlId"]]: it["differsIn"] for it in report["differences"]} == {
        "edited": ["approvers"],
        "fewer": ["count"],
        "its revision": ["count"],
        "governed": ["approvers"],
        "allowed": ["denial"],
        "denied": ["denial"],
        "refused": ["refusal"],
    }
    assert (report["replayed"], report["redacted"]) == (11, 1)
    assert (
        "Was:      1 of ada, bob (no rule)\n  Would be: 1 of cleo, dan (rule big-refunds)" in text
    )
    assert "refused with rule_error: The rule paid" in text
    assert "\\x1b[2J\\u202eBig hitl_forged" in text and PASSWORD not in text
    assert "Of 11 requests in the window 30d, none" in await replay(gateway.config_path)
    assert "Of 0 requests" in await replay(draft, "--window", "2020-01-01/2020-01-31")
    assert list(draft.parent.iterdir()) == [draft]


async def test_replay_writes_nothing_and_reports_a_broken_draft(new_gateway, sayso, tmp_path):
    gateway = await with_a_team(new_gateway()).start()
    for _ in range(BATCH):
        await gateway.approval()
    await gateway.approval(call=refund(900))
    await gateway.stop()
    (gateway.folder / "data/encryption.key").unlink()
    draft = draft_of(gateway, tmp_path / "good", rules=[], dataDir="new")
    broken = draft_of(gateway, tmp_path / "bad", rules=[{**NO_DROPS, "when": "titel == 1"}])
    before = contents_of(tmp_path)

    ran = await sayso(gateway, "rules", "replay", "--config", draft)
    refused = await sayso(gateway, "rules", "replay", "--config", broken)
    no_window = await sayso(gateway, "rules", "replay", "--config", draft, "--window", "soon")

    assert "1 request would differ in approvers and count" in ran.out
    assert f"Of {BATCH + 1} requests" in ran.out
    assert refused.code == 1 and refused.err.startswith(f"{broken}:")
    assert no_window.code == 2 and "--window takes" in no_window.err
    assert contents_of(tmp_path) == before


@pytest.mark.parametrize("dump", FORMATS, ids=lambda dump: dump.stem)
async def test_replay_reads_an_older_database_as_it_is(dump, new_gateway, sayso, tmp_path):
    gateway = new_gateway()
    gateway.add_key("triage", supervisor={})
    tiers = [{"to": "supervisor:*", "timeout": "1h"}, {"to": "owners"}]
    gateway.config["routes"] = {"triaged": tiers}
    gateway.write_config()
    data = load_dump(dump, gateway)
    draft = draft_of(gateway, tmp_path, rules=[{"name": "none", "when": "true", "deny": "No."}])
    before = contents_of(data)

    report = json.loads((await sayso(gateway, "rules", "replay", "--config", draft, *ALL)).out)
    same = await sayso(gateway, "rules", "replay", "--config", gateway.config_path, *ALL)

    assert len(report["differences"]) == report["replayed"] > 0
    # One dump's session was begun under a config that had no supervisor.
    assert {it["askedBy"] for it in json.loads(same.out)["differences"]} <= {"role:planner"}
    assert contents_of(data) == before
