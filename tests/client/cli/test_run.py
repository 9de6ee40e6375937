"""`sayso run`: ask, claim, run once, report."""

import asyncio
import json
import signal
import sys

import pytest

from tests.support.processes import lines_of
from tests.support.waiting import until


@pytest.fixture
def ran(tmp_path):
    return tmp_path / "ran"


@pytest.fixture
def deploy(ran):
    return ["sh", "-c", f"echo once >> {ran}"]


@pytest.fixture
def run_approved(gateway, pending_row):
    async def run(*args, stdin=b""):
        process = await gateway.begin_cli("run", *args)
        row = await pending_row(gateway)
        await gateway.approve(row)
        out, err = await process.communicate(stdin)
        return process.returncode, out.decode(), err.decode(), await gateway.read(row)

    return run


async def test_the_exact_command_runs_with_our_input_output_and_exit_code(run_approved):
    script = 'cat; printf "%s|" "$@"; exit 3'

    code, out, _, row = await run_approved(
        "--", "sh", "-c", script, "sh", "a b", "$HOME", "--", "--json", "", stdin=b"in "
    )

    assert (code, out) == (3, "in a b|$HOME|--|--json||")
    assert row["payload"]["operation"] == f"sh -c '{script}' sh 'a b' '$HOME' -- --json ''"
    assert row["result"]["ok"] is False
    assert row["result"]["summary"].startswith("Exit code 3 after")


@pytest.mark.parametrize(
    ("command", "code", "summary"),
    [
        (["./no-such-program"], 127, "Could not start ./no-such-program"),
        (["/"], 126, "Could not start /: Permission denied"),
        (["sh", "-c", "kill -9 $$"], 137, "Killed by SIGKILL"),
    ],
)
async def test_a_command_that_cannot_start_or_is_killed_is_reported(
    run_approved, command, code, summary
):
    exited, out, err, row = await run_approved("--json", "--", *command)

    assert (exited, row["result"]["ok"]) == (code, False)
    assert summary in row["result"]["summary"]
    assert summary in err
    assert json.loads(out)["result"] == row["result"]


async def test_a_signal_reaches_the_command(gateway, pending_row):
    script = (
        "import signal, sys; signal.signal(signal.SIGTERM, lambda *_: sys.exit(9)); "
        "print('up', flush=True); signal.pause()"
    )
    process = await gateway.begin_cli("run", "--", sys.executable, "-c", script)
    row = await pending_row(gateway)
    await gateway.approve(row)
    await process.stdout.readline()

    process.send_signal(signal.SIGTERM)

    await process.communicate()
    assert process.returncode == 9
    assert "Exit code 9" in (await gateway.read(row))["result"]["summary"]


async def test_without_an_approval_nothing_runs(gateway, pending_row, deploy, ran):
    denied = await gateway.begin_cli("run", "--", *deploy)
    await gateway.answer(await pending_row(gateway), {"actionId": "deny", "note": "not today"})
    out, err = await denied.communicate()
    assert (denied.returncode, out, b"not today" in err) == (77, b"", True)

    interrupted = await gateway.begin_cli("run", "--", *deploy)
    row = await pending_row(gateway)
    interrupted.send_signal(signal.SIGINT)
    await interrupted.communicate()
    assert interrupted.returncode == 75
    assert (await gateway.read(row))["requestStatus"] == "cancelled"
    assert not ran.exists()


async def test_two_runs_that_share_one_approval_run_the_command_once(
    gateway, pending_row, deploy, ran
):
    args = ("run", "--idempotency-key", "release-7", "--", *deploy)
    both = [await gateway.begin_cli(*args) for _ in range(2)]

    await gateway.approve(await pending_row(gateway))

    await asyncio.gather(*(process.communicate() for process in both))
    assert sorted(process.returncode for process in both) == [0, 1]
    assert lines_of(ran) == ["once"]


async def test_an_approval_that_went_stale_runs_nothing(gateway, pending_row, deploy, ran):
    process = await gateway.begin_cli("run", "--claim-within", "1ms", "--", *deploy)
    row = await pending_row(gateway)
    process.send_signal(signal.SIGSTOP)
    await gateway.approve(row)

    async def is_stale():
        return (await gateway.read(row))["claim"]["state"] == "stale"

    await until(is_stale)
    process.send_signal(signal.SIGCONT)

    _, err = await process.communicate()
    assert (process.returncode, b"stale" in err, ran.exists()) == (75, True, False)


async def test_an_option_after_the_command_is_not_quietly_passed_to_it(gateway, all_rows):
    results = await asyncio.gather(
        gateway.cli("run", "./deploy.sh", "--risk", "high"),
        gateway.cli("run", "--"),
        gateway.cli("run", "--operation", "ls", "--", "./deploy.sh"),
    )

    assert [result.code for result in results] == [2, 2, 2]
    assert "after `--`" in results[0].err
    assert await all_rows(gateway) == []
