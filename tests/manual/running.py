"""Running a program from the manual, while two owners agree to whatever it asks."""

import asyncio
import os
import shlex
import shutil
import signal
import sys
from contextlib import suppress

from tests.support.gateway import OWNERS, SAYSO, token_of
from tests.support.programs import missing
from tests.support.waiting import until

DEFAULT_URL = "http://127.0.0.1:8470"
SECONDS_BETWEEN_LOOKS = 0.2
# Nothing else is on PATH, so an example that would install or start something fails instead.
TOOLS = ("cat", "chmod", "cp", "curl", "echo", "mkdir", "mv", "sh", "tee")


async def run_as_a_reader(block, gateway):
    """Returns its exit code and its output."""
    interpreter = (sys.executable, "-c") if block.language == "python" else ("sh", "-ec")
    env = gateway.env(SAYSO_URL=gateway.url, SAYSO_TOKEN=token_of("ci"))
    env["PATH"] = str(prepare_folder(gateway))
    output = gateway.folder / "output"
    with output.open("wb") as file:
        process = await asyncio.create_subprocess_exec(
            *interpreter,
            block.code.replace(DEFAULT_URL, gateway.url),
            env=env,
            cwd=gateway.folder,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            start_new_session=True,
        )

    async def has_ended():
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), SECONDS_BETWEEN_LOOKS)
        await agree_to_everything(gateway)
        return process.returncode is not None

    try:
        await until(has_ended, f"{block} to end")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    return await process.wait(), output.read_text()


def prepare_folder(gateway):
    """Put in its folder what the examples take for granted, and return their PATH."""
    tools = gateway.folder / ".venv" / "bin"
    tools.mkdir(parents=True)
    # `sh -e` lets a failure before `&&` pass, so this one ends the whole example.
    (tools / "sayso").write_text(f'#!/bin/sh\n{shlex.quote(SAYSO)} "$@" || kill -TERM 0\n')
    (tools / "sayso").chmod(0o755)
    for tool in TOOLS:
        (tools / tool).symlink_to(shutil.which(tool) or missing(tool, tool))
    (gateway.folder / ".env").touch()
    (gateway.folder / "deploy.sh").symlink_to(shutil.which("true"))
    # curl fails on an error's status, and reaches this gateway whatever host it is given.
    address = gateway.url.removeprefix("http://")
    (gateway.folder / "home" / ".curlrc").write_text(f'fail\nconnect-to = "::{address}"\n')
    return tools


async def agree_to_everything(gateway):
    pending = await gateway.call("GET", "/v1/requests", by="ada", status="pending")
    for row in pending.json()["items"]:
        for owner in OWNERS:
            reply = await gateway.answer(row, agreement_to(row), by=owner)
            assert reply.is_success, reply.text
            if reply.json()["requestStatus"] != "pending":
                break


def agreement_to(row):
    if row["kind"] != "question":
        return {"actionId": "approve"}
    return {"answers": [first_answer_to(question) for question in row["payload"]["questions"]]}


def first_answer_to(question):
    options = question.get("options")
    return {"selected": [options[0]["id"]]} if options else {"text": "Yes."}
