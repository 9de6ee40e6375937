import csv
import io
import json
import stat

from gateway.features.queue.export import BATCH
from tests.support.queue import context_of, ids, pending, store

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "  =1", "\r=1", "＝1", "x;=1", "x\n=1", ';"=1']


async def test_each_line_is_a_row_as_a_single_read_gives_it(gateway_on_each_database):
    gateway = gateway_on_each_database
    rows = [await gateway.approval("a\u2028b\x9b 日本", tags=["x"]), await gateway.question()]
    await gateway.approve(rows[0])

    ran = await gateway.cli("export", by=None)

    assert list(map(json.loads, ran.out.splitlines())) == [await gateway.read(r) for r in rows]


async def test_it_filters_a_long_history_with_the_gateway_stopped(new_gateway):
    gateway = new_gateway()
    requests = [pending(tags=["b" if n % 2 else "a"]) for n in range(2 * BATCH + 10)]
    async with context_of(gateway) as ctx:
        await store(ctx, *requests)

    ran = await gateway.cli("export", "--tag=a", "--status=pending", "--sort=newest", by=None)

    assert ids(map(json.loads, ran.out.splitlines())) == [r.id for r in requests[::2]][::-1]


async def test_no_csv_cell_can_be_read_as_a_formula(gateway):
    for text in FORMULAS:
        row = await gateway.approval(text, message=text, operation=text, metadata={"x": text})
        await gateway.answer(row, {"customReply": text})
    await gateway.approval('Zürich, "east"', message="two\nlines", producer="=1", tags=["=1"])
    path = gateway.folder / "requests.csv"

    assert (await gateway.cli("export", "-o", str(path), by=None)).code == 0

    text = path.read_bytes().decode("utf-8-sig")
    for separator in ",;\t":
        lines = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        cells = [cell.lstrip() for line in lines for cell in line]
        assert [cell for cell in cells if cell.startswith(tuple("=+-@＝"))] == []
    *hostile, plain = csv.DictReader(io.StringIO(text, newline=""))
    assert (hostile[0]["title"], hostile[0]["quote"]) == ("'=1+1", "'=1+1")
    assert [json.loads(row["payload"])["title"] for row in hostile] == FORMULAS
    assert (plain["title"], plain["message"]) == ('Zürich, "east"', "two\nlines")
    assert [step["type"] for step in json.loads(plain["timeline"])] == ["requested"]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


async def test_a_bad_filter_is_bad_usage_and_leaves_the_file_alone(new_gateway):
    gateway = new_gateway()
    gateway.write_config()
    path = gateway.folder / "requests.jsonl"
    path.write_text("kept")

    ran = await gateway.cli("export", "--window=week", "-o", str(path), by=None)

    assert (ran.code, path.read_text()) == (2, "kept")
    assert "window must be one of" in ran.err
