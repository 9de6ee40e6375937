import asyncio
import json
import shlex
from datetime import timedelta

from sayso.cli import main
from tests.support.allowances import passed_by, refund
from tests.support.gateway import Ran, token_of
from tests.support.reports import approve_often


async def test_a_report_is_a_table_and_its_command_gives_the_allowance(
    gateway, connect, capsys, monkeypatch
):
    monkeypatch.setenv("SAYSO_URL", gateway.url)
    monkeypatch.setenv("SAYSO_TOKEN", token_of("ada"))

    async def sayso(*words):
        return Ran(await asyncio.to_thread(main, words), *capsys.readouterr())

    assert "No request" in (await sayso("report")).err
    await approve_often(gateway)
    await gateway.approval(by="other")

    lines = (await sayso("report", "--by", "rule", "--window", "7d")).out.splitlines()
    as_json = json.loads((await sayso("report", "--json")).out)
    report = await connect(gateway, "ada").report("person")
    mistake = await sayso("report", "--window", "a month")

    headings = "RULE ASKED APPROVED DENIED EXPIRED ALLOWANCE PENDING MEDIAN P90 OLDEST"
    assert " ".join(lines[0].split()) == headings
    assert lines[1].split()[:8] == ["(no", "rule)", "11", "10", "0", "0", "0", "1"]
    assert {row["name"]: row["asked"] for row in as_json["rows"]} == {"ci": 10, "other": 1}
    assert (report.rows["ada"].approved, report.rows["bob"].left_to_others) == (10, 10)
    assert report.total.median_wait == timedelta(milliseconds=as_json["total"]["medianWaitMs"])
    assert "See --window" in mistake.err
    assert lines[-2] == "refund from key:ci: 10 approved"
    assert (await sayso(*shlex.split(lines[-1])[1:])).code == 0
    assert passed_by(await refund(gateway, 5))
