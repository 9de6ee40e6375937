"""`sayso.testing`, as users meet it: through the fixture, and in a pytest run of their own."""

import asyncio
import os
import re
import sys
from pathlib import Path

import pytest

from sayso import ApprovalCancelledError, Client, UsageError
from sayso.testing import ScriptedPerson, gateways
from tests.support.gateway import SAYSO, token_of
from tests.support.installing import link_in_the_client
from tests.support.manual import examples_in

ROOT = Path(__file__).parents[2]

THEIR_TESTS = """
from contextlib import suppress
from sayso import ApprovalCancelledError, Client

def test_as_scripted(sayso_person):
    sayso_person.approves("Deploy")
    assert Client().await_approval("Deploy v2?").responded_by == "bob"

def test_never_asked(sayso_person):
    sayso_person.approves("Refund")

def test_unexpected(sayso_person):
    Client().await_approval("Drop the table?", operation="DROP TABLE users", cancellable=False)

def test_unexpected_and_swallowed(sayso_person):
    with suppress(ApprovalCancelledError):
        Client().await_approval("Delete the backups?")
"""


@pytest.fixture
def client(sayso_person):
    with Client() as client:
        yield client


@pytest.fixture
def by_hand(sayso_gateway):
    """A person whose problems are this test's subject, and so must not fail it."""
    with (
        ScriptedPerson(sayso_gateway.access_for_a_test()) as person,
        Client(person.url, person.token) as client,
    ):
        yield person, client


async def their_pytest(folder, *args, **env):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "pytest", "-p", "pytest_sayso", "-rfE", "--tb=short", *args),
        cwd=folder,
        env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "HOME": str(folder), **env},
        stdout=asyncio.subprocess.PIPE,
    )
    return (await process.communicate())[0].decode()


def test_every_kind_of_request_can_be_scripted(sayso_person, client):
    regions = {"question": "Where?", "options": [{"id": "eu", "label": "Europe"}, "Asia"]}
    days = {"question": "When?", "options": ["Mon", "Tue"], "multi_select": True}
    sayso_person.answers("where", "Europe", ["Mon", "Tue"], "Because.")
    sayso_person.submits(re.compile("^Plan"), {"city": "Oslo"})
    sayso_person.presses(lambda request: request.risk == "dangerous", "later", by="bob")
    sayso_person.ignores("Some day")

    answers = client.ask_question([regions, days, {"question": "Why?"}])
    form = client.request_input("Plan it", {"properties": {"city": {"type": "string"}}})
    actions = [{"id": "now", "label": "Now"}, {"id": "later", "label": "Later"}]
    chosen = client.await_approval("Reboot?", actions=actions, risk="dangerous")
    client.request_approval("Some day?")

    assert answers.text == "eu\nMon, Tue\nBecause."
    assert form.data == {"city": "Oslo"}
    assert (chosen.action_id, chosen.responded_by) == ("later", "bob")
    assert [it.pending for it in sayso_person.asked] == [False, False, False, True]


@pytest.mark.parametrize(
    ("script", "fields", "problem"),
    [
        (lambda it: it.approves(by="cleo"), {}, "approves('') was refused"),
        (lambda it: it.approves(by="zed"), {}, "no 'zed', only ada, bob, cleo"),
        (lambda it: it.approves(), {"approvals_needed": 2}, "1 of 2 approvals (ada)"),
        (lambda it: it.edits("", {"amount": 1}), {}, "no values to edit"),
        (lambda it: it.answers("", "yes"), {}, "has 0 questions, not 1"),
        (lambda it: it.approves(lambda request: 1 / 0), {}, "ZeroDivisionError"),
    ],
)
def test_a_line_that_cannot_work_frees_the_asker_and_says_why(by_hand, script, fields, problem):
    person, client = by_hand
    script(person)

    with pytest.raises(ApprovalCancelledError):
        client.await_approval("Deploy v2?", **fields)

    assert problem in person.problems()[0]
    assert "Deploy v2?" in person.problems()[0]


def test_nothing_of_one_test_reaches_the_next(sayso_gateway):
    remember = {"key": "deploy", "for_ms": 60_000}
    for verb in ("approve_and_remember", "deny"):
        with (
            ScriptedPerson(sayso_gateway.access_for_a_test()) as person,
            Client(person.url, person.token) as client,
        ):
            person.presses("Deploy", verb)
            decision = client.await_approval("Deploy?", idempotency_key="v2", remember=remember)
            again = client.request_approval("Deploy?", remember=remember)
            assert (decision.action_id, again.approved) == (verb, verb != "deny")
            assert len(person.problems()) == (verb == "deny")


async def test_their_tests_fail_clearly_at_a_gateway_kept_for_tests(gateway, tmp_path, all_rows):
    (tmp_path / "test_theirs.py").write_text(THEIR_TESTS)
    earlier = await gateway.approval("Deploy v0?")
    someone_elses = await gateway.approval("Deploy v1?", by="other")

    said = await their_pytest(
        tmp_path,
        "test_theirs.py",
        SAYSO_URL="http://127.0.0.1:1",
        SAYSO_TEST_URL=gateway.url,
        SAYSO_TEST_TOKEN=token_of("ci"),
        SAYSO_TEST_PEOPLE=f"bob={token_of('bob')}",
    )

    assert "3 failed, 1 passed in" in said
    assert "nothing was asked for approves('Refund')" in said
    assert "DROP TABLE users" in said.partition("the script has no line for this")[2]
    assert "    Delete the backups?" in said
    untouched = [it["hitlId"] for it in await all_rows(gateway, status="pending")]
    assert untouched == [earlier["hitlId"], someone_elses["hitlId"]]


async def test_the_example_passes_as_a_user_would_run_it(tmp_path):
    example = tmp_path / "test_example.py"
    example.write_text((ROOT / "examples" / "test_with_a_person.py").read_text())

    assert "2 passed in" in await their_pytest(tmp_path, example.name)


async def test_the_manuals_test_passes_with_the_manuals_conftest(tmp_path):
    test, conftest = examples_in("reference/sdk.md")[-2:]
    (tmp_path / "test_theirs.py").write_text(test)
    (tmp_path / "conftest.py").write_text(conftest)

    assert "1 passed in" in await their_pytest(tmp_path, "test_theirs.py")


async def test_a_run_that_does_not_use_it_does_not_import_sayso(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\ndef test_it(): assert not {'sayso', 'httpx'} & set(sys.modules)"
    )

    assert "1 passed in" in await their_pytest(tmp_path, "test_other.py")


@pytest.fixture
def client_alone(tmp_path, monkeypatch):
    """Makes this look like an environment whose `sayso` is that of `sayso-client`."""
    folder = tmp_path / "bin"
    packages = folder / "packages"
    packages.mkdir(parents=True)
    link_in_the_client(packages)
    (folder / "sayso").write_text(
        f"#!{sys.executable} -S\nimport sys; sys.path.append({str(packages)!r})\n"
        "from sayso.cli import main; sys.exit(main())"
    )
    (folder / "sayso").chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(folder / "python"))
    monkeypatch.setenv("PATH", str(folder))


def test_with_the_client_alone_it_finds_the_server_on_path(client_alone, tmp_path, monkeypatch):
    gateway = gateways.find_gateway({"timezon": "UTC"}, tmp_path)
    with pytest.raises(UsageError, match=r"pipx install.*SAYSO_TEST_URL"):
        gateway.access_for_a_test()

    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{Path(SAYSO).parent}")

    # Only the real server knows what is wrong with these settings.
    with pytest.raises(UsageError, match="Did you mean `timezone`"):
        gateway.access_for_a_test()


def test_a_gateway_kept_for_tests_needs_its_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("SAYSO_TEST_URL", "http://127.0.0.1:1")

    with pytest.raises(UsageError, match="SAYSO_TEST_PEOPLE"):
        gateways.find_gateway({}, tmp_path).access_for_a_test()
