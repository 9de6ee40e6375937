import asyncio
from datetime import timedelta
from pathlib import Path

import pytest
import uvloop

from gateway.infra.processes.run import CommandRun
from gateway.ports.failures import DeliveryError
from hooks.runner import run_command
from tests.support.processes import is_running, lines_of
from tests.support.waiting import until

LEAVE_A_CHILD = "sleep 600 & echo $! > child"


def shell(script, cwd=None, stdin="", seconds=60, **options):
    return run_command(
        CommandRun(("sh", "-c", script), stdin, timedelta(seconds=seconds), cwd, **options)
    )


async def failure(job):
    with pytest.raises(DeliveryError) as caught:
        await job
    return str(caught.value)


async def child_in(folder):
    (pid,) = await until(lambda: lines_of(folder / "child"))
    return pid


async def test_a_failure_has_the_status_and_both_outputs():
    assert await failure(shell("echo out; echo err >&2; exit 3")) == (
        "sh exited with status 3.\nout\nerr"
    )


def test_under_the_servers_event_loop_a_script_can_open_its_own_output():
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        message = runner.run(failure(shell("echo reached > /dev/stderr && exit 3")))

    assert message == "sh exited with status 3.\nreached"


async def test_a_signal_is_a_failure():
    assert "killed by signal 9" in await failure(shell("kill -9 $$"))


async def test_only_the_end_of_a_flood_is_kept_and_any_bytes_become_text():
    message = await failure(shell(r"yes | head -c 20000000; printf 'a\377\0z'; exit 1"))

    assert message.endswith("y\na\ufffd\ufffdz")
    assert len(message) < 5000


async def test_secrets_are_kept_out_of_the_output():
    message = await failure(shell("echo is hunter2-secret; exit 1", secrets=["hunter2-secret"]))

    assert message.endswith("is [redacted]")


async def test_a_command_may_ignore_a_large_input():
    assert "status 7" in await failure(shell("exit 7", stdin="x" * 5_000_000))


async def test_a_missing_program_is_named():
    job = CommandRun(("no-such-program",), "", timedelta(seconds=60), None)

    assert "no-such-program could not be started" in await failure(run_command(job))


async def test_the_scratch_folder_and_files_are_gone_afterwards():
    message = await failure(
        shell('pwd; echo "$A_FILE"; cat "$A_FILE"; exit 1', files={"A_FILE": "é"})
    )

    _, scratch, file, text = message.split("\n")
    assert (Path(scratch).exists(), Path(file).exists(), text) == (False, False, "é")


async def test_a_timeout_ends_the_whole_group_even_if_it_ignores_sigterm(tmp_path):
    message = await failure(shell(f"trap '' TERM; {LEAVE_A_CHILD}; wait", tmp_path, seconds=1))

    assert "timed out after 1 second" in message
    child = await child_in(tmp_path)
    await until(lambda: not is_running(child))


async def test_cancelling_ends_the_whole_group(tmp_path):
    job = asyncio.create_task(shell(f"{LEAVE_A_CHILD}; wait", tmp_path))
    child = await child_in(tmp_path)
    assert is_running(child)

    job.cancel()

    await until(lambda: job.cancelled() and not is_running(child))


async def test_a_child_left_in_the_background_neither_holds_up_nor_outlives_the_job(tmp_path):
    await shell(LEAVE_A_CHILD, tmp_path, seconds=600)

    child = await child_in(tmp_path)
    await until(lambda: not is_running(child))
