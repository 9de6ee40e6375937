import asyncio
import json

import pytest

from sayso.cli import main
from tests.support.clarifications import ask_sources
from tests.support.forms import CORRECTED, ask_form, ask_refund
from tests.support.gateway import Ran, token_of
from tests.support.widgets import reviewing

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e"


@pytest.fixture
def sayso(capsys, monkeypatch):
    """Runs a command in this process, which is much quicker than starting one."""

    async def run(gateway, *words, by="ci"):
        monkeypatch.setenv("SAYSO_URL", gateway.url)
        monkeypatch.setenv("SAYSO_TOKEN", token_of(by))
        capsys.readouterr()
        code = await asyncio.to_thread(main, words)
        return Ran(code, *capsys.readouterr())

    return run


async def test_answer_takes_a_button_by_its_label_but_never_a_typo(gateway, sayso):
    row = await gateway.approval()

    typo = await sayso(gateway, "answer", row["hitlId"], "aprove", by="ada")
    denied = await sayso(gateway, "answer", row["hitlId"], "--note", "later", "DENY", by="ada")

    assert typo.code == 2 and "approve, deny" in typo.err
    assert (denied.code, denied.out) == (0, "denied by ada: later\n")


async def test_answer_takes_one_word_for_each_question(gateway, sayso):
    options = [{"id": "eu", "label": "Europe"}, {"id": "us", "label": "America"}]
    questions = [
        {"question": "First?", "options": options},
        {"question": "Then?", "options": options, "multiSelect": True},
        {"question": "Why?"},
    ]
    row = await gateway.open({"kind": "question", "questions": questions})

    short = await sayso(gateway, "answer", row["hitlId"], "eu", by="ada")
    await sayso(gateway, "answer", row["hitlId"], "europe", "eu, us", "a fix", by="ada")

    assert short.code == 2
    assert (await gateway.read(row))["response"]["answers"] == [
        {"selected": ["eu"]},
        {"selected": ["eu", "us"]},
        {"text": "a fix"},
    ]


async def test_answer_sends_a_typed_reply(gateway, sayso):
    row = await gateway.approval()

    ran = await sayso(gateway, "answer", row["hitlId"], "--reply", "after lunch", by="ada")

    assert (ran.code, ran.out) == (0, "replied by ada: after lunch\n")


async def test_cancel_closes_it_and_show_tells_the_story(gateway, sayso):
    row = await gateway.approval(operation="deploy\u200b v2")

    cancelled = await sayso(gateway, "cancel", row["hitlId"], "--reason", "superseded")
    shown = await sayso(gateway, "show", row["hitlId"])

    assert (cancelled.code, shown.code) == (0, 0)
    for part in ["Deploy v2?", "deploy\\u200b v2", "cancelled", "superseded", "Timeline"]:
        assert part in shown.out


async def test_bulk_takes_more_than_a_batch_and_says_what_it_left(gateway, sayso):
    one, question = (await gateway.approval())["hitlId"], (await gateway.question())["hitlId"]
    two = (await gateway.approval(approvalsNeeded=2))["hitlId"]
    unknown = [f"no-such-{number}" for number in range(200)]

    counted = await sayso(gateway, "bulk", "approve", two, by="ada")
    denied = await sayso(gateway, "bulk", "deny", "--note", "no", *unknown, one, by="ada")
    cancelled = await sayso(gateway, "bulk", "cancel", one, question, "--json", by="ada")

    assert counted.code == 0 and "1 more owner must approve" in counted.out
    assert "On 1, your approval was counted" in counted.err and "skipped" not in counted.err
    assert denied.code == 1 and denied.out.endswith(f"{one} denied\n")
    assert "1 of 201 denied" in denied.err
    result = json.loads(cancelled.out)
    assert (cancelled.code, result["decided"]) == (1, [question])
    assert [entry["reason"] for entry in result["skipped"]] == ["input_not_pending"]


async def test_bulk_deny_cancels_what_has_no_deny_button(gateway, sayso):
    approval, question = (await gateway.approval())["hitlId"], (await gateway.question())["hitlId"]

    ran = await sayso(gateway, "bulk", "deny", approval, question, by="ada")

    assert (ran.code, ran.out) == (0, f"{approval} denied\n{question} cancelled\n")
    assert "1 of 2 denied. 1 cancelled, having no Deny button." in ran.err


async def test_show_says_what_expiry_will_cause(gateway, sayso):
    row = await gateway.approval(expiresInMs=60_000, consequence="The release slips")

    assert "The release slips" in (await sayso(gateway, "show", row["hitlId"])).out


async def test_list_filters_and_pages(gateway, sayso):
    for number in range(3):
        await gateway.approval(f"Deploy {number}", tags=["deploy"], expiresInMs=60_000, runId="r1")
    await gateway.question("Lunch?")
    filters = (
        *("list", "--status", "pending", "--kind", "approval", "--tag", "deploy", "--run", "r1"),
        *("-q", "DEPLOY", "--closes-within", "30m", "--window", "7d", "--sort", "oldest"),
        *("--limit", "2"),
    )

    first = await sayso(gateway, *filters, "--facets")
    second = await sayso(gateway, *filters, first.err.split()[-1])
    everything = await sayso(gateway, *filters, "--all", "--full", "--json")

    assert "Deploy 1" in first.out and "Deploy 2" not in first.out
    assert "kind: approval 3" in first.out
    assert "Deploy 2" in second.out and "Deploy 1" not in second.out
    assert [bool(row["timeline"]) for row in json.loads(everything.out)["items"]] == [True] * 3


async def test_other_peoples_text_cannot_control_the_terminal(gateway, sayso):
    row = await gateway.question(f"Where?{ESCAPES}", message="one\nStatus      approved")
    await gateway.answer(row, {"customReply": f"Oslo{ESCAPES}"})

    for words in [["list"], ["show", row["hitlId"]], ["show", row["hitlId"], "--json"]]:
        ran = await sayso(gateway, *words)
        assert "Where?" in ran.out
        assert ran.out.replace("\n", "").isprintable()
        assert "\nStatus      approved" not in ran.out
    answer = (await gateway.cli("wait", row["hitlId"])).out
    assert answer.startswith("Oslo\\x1b") and answer.strip().isprintable()


async def test_a_refusal_is_exit_1_with_one_line(gateway, sayso):
    row = await gateway.approval()

    own = await sayso(gateway, "answer", row["hitlId"], "approve", "--json")
    missing = await sayso(gateway, "show", "no-such-id")
    stranger = await sayso(gateway, "list", by="nobody")
    too_long = await sayso(gateway, "confirm", "--detach", "x" * 301)

    assert [ran.code for ran in (own, missing, stranger, too_long)] == [1, 1, 1, 2]
    assert all(ran.err.count("\n") == 1 for ran in (own, missing, stranger, too_long))
    assert json.loads(own.out)["error"]["detail"]["rule"] == "separation"
    assert "person's key" in own.err
    assert "sayso list" in missing.err
    assert "SAYSO_TOKEN" in stranger.err
    assert "title" in too_long.err


async def test_the_advice_fits_the_command_and_names_the_flag(gateway, sayso):
    person = await sayso(gateway, "confirm", "Deploy?", "--detach", by="ada")
    grant = await sayso(gateway, "grants", "revoke", "no-such-id", by="ada")
    late = await gateway.cli("run", "--expires", "9999d", "--", "./no-such-program")

    assert "asking key" in person.err and "person's key" not in person.err
    assert "`sayso grants list`" in grant.err
    assert "See --expires in `sayso run --help`" in late.err
    assert "./no-such-program is missing or not executable" in late.err


async def test_a_path_that_cannot_be_used_is_named(new_gateway, sayso, monkeypatch):
    gateway = new_gateway()
    gateway.write_config()
    config, under_a_file = str(gateway.config_path), str(gateway.config_path / "x")
    monkeypatch.setenv("XDG_STATE_HOME", under_a_file)

    export = await sayso(gateway, "export", "--config", config, "-o", under_a_file, "--json")
    off = await sayso(gateway, "claude-code", "off")

    assert export.code == 1 and f"Cannot write {under_a_file}: Not a directory" in export.err
    assert "-o" in json.loads(export.out)["error"]["message"]
    assert off.code != 0 and under_a_file in off.err and "SAYSO_DEBUG" not in off.err


async def test_a_gateway_that_is_not_running_is_exit_69(new_gateway):
    gateway = new_gateway()

    ran = await gateway.cli("confirm", "Deploy v2?")

    assert (ran.code, ran.out) == (69, "")
    assert gateway.url in ran.err and "sayso serve" in ran.err


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["confrim", "Deploy?"], "sayso confirm"),
        (["confirm"], "TITLE"),
        (["confirm", "Deploy?", "--expires", "90"], "90s"),
        (["confirm", "Deploy?", "--expires", "0s"], "longer than zero"),
        (["confirm", "Deploy?", "--metadata", "ticket"], "KEY=VALUE"),
        (["confirm", "Deploy?", "--metadata", "{ticket}"], "JSON"),
        (["confirm", "Deploy?", "--operation-file", "no-such-file"], "cannot read"),
        (["confirm", "--detach", "Not UTF-8: \udcff"], "cannot be sent"),
        (["ask", "Where?", "--multi"], "-o"),
        (["ask", "Where?", "-o", "eu", "--default", "us"], "one of: eu"),
        (["answer", "some-id"], "--reply"),
        (["bulk", "approve"], "--from"),
        (["bulk", "approve", "--from", "no-such-file"], "cannot read"),
        (["confirm", "Deploy", "v2"], "quotes around text with spaces. See `sayso confirm --help`"),
        (["grants", "list", "--wat"], "`sayso grants list --help`"),
        (["list", "--token", "abc"], "SAYSO_TOKEN"),
        (["--config", "config.yaml", "check"], "after the command"),
        (["approve", "some-id"], "sayso answer ID approve"),
        (["list", "--url", "127.0.0.1"], "http://"),
    ],
)
async def test_bad_usage_is_exit_2_with_the_fix(new_gateway, sayso, words, advice):
    ran = await sayso(new_gateway(), *words)

    assert (ran.code, ran.out) == (2, "")
    assert advice in ran.err and ran.err.count("\n") == 1


async def test_show_holds_all_that_an_answer_would_decide(gateway, sayso):
    link = "https://accounts.calendar.example/authorize"
    refund = await ask_refund(gateway, approvalsNeeded=2)
    await gateway.answer(refund, {"actionId": "approve", "data": CORRECTED}, by="bob")
    expected = [
        (refund, '"amount": 120,'),
        (refund, 'Edited to { "order": 1187, "amount": 95.5,'),
        (await ask_form(gateway), '"budget"'),
        (await gateway.approval(actions=[reviewing(2)]), "Refund 2"),
        (await gateway.open({"kind": "sign_in", "service": "Calendar", "url": link}), link),
    ]
    for row, text in expected:
        shown = await sayso(gateway, "show", row["hitlId"], by="ada")

        assert text in " ".join(shown.out.split())


async def test_answer_takes_best_judgment_and_names_every_fault_in_a_form(gateway, sayso):
    optional, form = (await ask_sources(gateway))["hitlId"], (await ask_form(gateway))["hitlId"]

    await sayso(gateway, "answer", optional, "best_judgment", by="ada")
    word = await sayso(gateway, "answer", form, "Oslo", by="ada")
    empty = await sayso(gateway, "answer", form, "--data", "{}", by="ada")

    assert (
        "Input used  Sources: Team wiki" in (await sayso(gateway, "show", optional, by="ada")).out
    )
    assert word.code == 2 and "--data" in word.err
    assert "data.city: This is required. data.budget: This is required." in empty.err
