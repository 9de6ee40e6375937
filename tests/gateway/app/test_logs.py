"""The log is structured, follows a request, and gives nothing away."""

import json
import logging
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from pydantic import TypeAdapter, ValidationError

from gateway.app.logs import LineFormatter
from tests.support.gateway import token_of
from tests.support.hooks import add_hook
from tests.support.logs import log_everything
from tests.support.secrets import SECRET
from tests.support.waiting import until

FORGERY = 'x" hitlId=hitl_forged\nlevel=error\r\u2028\x85\x1b[2J\u202e\ud800'
LEAKY_PROCESS = """
import logging, os, sys, threading, warnings
from gateway.app.logs import start_logging

secret = sys.argv[1]
start_logging("debug", [secret], "json")

def fail(*_):
    raise RuntimeError(f"no luck with {secret}")

library = logging.getLogger("library")
library.setLevel(logging.DEBUG)
library.debug("a body that holds something unknown")
library.warning("GET /bot%s/getMe", secret)
library.warning("%d is a mistake", secret)
warnings.warn(secret)
with open(os.devnull) as unwritable:
    stream = logging.root.handlers[0].setStream(unwritable)
    library.warning("%s", secret)
    logging.root.handlers[0].stream = stream
thread = threading.Thread(target=fail)
thread.start()
thread.join()
type("Doomed", (), {"__del__": fail})()
fail()
"""


def line_for(log_format, template, *args, error=None, **fields):
    exc_info = error and (type(error), error, error.__traceback__)
    record = logging.LogRecord("gateway", logging.INFO, "", 0, template, args, exc_info)
    record.fields = fields
    return LineFormatter(log_format).format(record)


def pairs_in(line):
    return dict(pair.split("=", 1) for pair in shlex.split(line))


async def test_a_request_can_be_followed_and_no_credential_shows(telegram, slack, new_gateway):
    gateway = new_gateway(telegram, slack)
    add_hook(
        gateway, "leaky", sh='echo "$SAYSO_TOKEN $KEY" >&2; exit 1', env={"KEY": token_of("ci")}
    )
    await gateway.spawn("--log-level", "debug", "--log-format", "json")
    row = await gateway.approval()
    await gateway.approve(row, by="cleo")
    await telegram.press(await telegram.card("Deploy v2?"), "Approve", by="ada")
    await until(lambda: "hook:leaky" in gateway.log_path.read_text(), "the hook to fail")
    await gateway.stop()

    log = gateway.log_path.read_text()
    lines = [json.loads(line) for line in log.splitlines()]
    about_it = [line for line in lines if line.get("hitlId") == row["hitlId"]]
    steps = {line["step"]: line for line in about_it if "step" in line}
    assert steps["requested"]["by"] == "key:ci"
    assert steps["requested"]["logger"] == "gateway.services.step_log"
    assert (steps["refused"]["by"], steps["refused"]["rule"]) == ("cleo", "owner_only")
    assert (steps["answered"]["by"], steps["answered"]["verdict"]) == ("ada", "approved")
    assert (about_it[-1]["level"], about_it[-1]["lane"]) == ("warning", "hook:leaky")
    credentials = [entry["token"] for entry in gateway.config["bots"] + gateway.config["keys"]]
    assert [found for found in (*credentials, "xapp-", "sayso_agent_") if found in log] == []
    assert "Deploy v2?" not in log


async def test_an_unexpected_failure_names_its_request(gateway, caplog, monkeypatch):
    log_everything(caplog, monkeypatch)
    row = await gateway.approval()

    def failures():
        lines = [pairs_in(line) for line in caplog.text.splitlines() if " level=error " in line]
        return {(line["logger"].partition(".")[0], line.get("hitlId")) for line in lines}

    with closing(sqlite3.connect(gateway.folder / "data" / "sayso.db")) as db, db:
        db.execute("UPDATE requests SET payload = 'damaged', due_at = 0")

    assert (await gateway.call("GET", f"/v1/requests/{row['hitlId']}")).status_code == 500
    await until(lambda: len(failures()) > 1, "the call and the sweep to fail")
    assert failures() == {("uvicorn", row["hitlId"]), ("apscheduler", row["hitlId"])}


@pytest.mark.parametrize(("log_format", "parse"), [("text", pairs_in), ("json", json.loads)])
def test_nobodys_text_can_forge_a_line_or_a_field(log_format, parse):
    line = line_for(log_format, "%s", FORGERY, error=OSError(FORGERY), hitlId="hitl_1", by=FORGERY)

    assert line.isprintable()
    assert list(parse(line)) == ["time", "level", "logger", "hitlId", "by", "msg", "error"]
    assert (parse(line)["hitlId"], parse(line)["level"]) == ("hitl_1", "info")
    assert "hitlId" not in parse(line_for(log_format, "%s", "hitlId=hitl_forged"))
    assert parse(line_for(log_format, "level=%s", "a library's own"))["level"] == "info"


def test_a_traceback_says_where_but_not_with_what():
    def check(value):
        try:
            TypeAdapter(int).validate_python(value)
        except ValidationError:
            return float(value)

    with pytest.raises(ValueError, match=SECRET) as failure:
        check(SECRET)
    group = ExceptionGroup("tasks", [failure.value, OSError(f"disk full\nDETAIL: {SECRET}")])
    shown = json.loads(line_for("json", "It failed.", error=group))["error"]

    assert SECRET not in shown
    for told in ("ValueError", "ValidationError", "in check", "OSError: disk full"):
        assert told in shown


def test_all_that_python_or_a_library_prints_goes_through_the_log():
    ran = subprocess.run([sys.executable, "-c", LEAKY_PROCESS, SECRET], capture_output=True)

    lines = [json.loads(line) for line in ran.stderr.splitlines()]
    levels = [line["level"] for line in lines]
    assert levels == ["warning", "warning", "warning", "error", "error", "critical"]
    assert lines[0]["msg"] == "GET /bot[redacted]/getMe"
    assert SECRET.encode() not in ran.stderr
