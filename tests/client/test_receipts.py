"""`verify_receipt` and `sayso verify` pass only a genuine receipt, for exactly what is given."""

import base64
import io
import json
import subprocess
import sys
import tomllib
from datetime import UTC, datetime, timedelta

import pytest

from gateway.features.signing.keys import SigningKeys
from sayso import InvalidReceiptError, UsageError, verify_receipt
from sayso.cli import main
from sayso.receipts import digests
from tests.support import gates
from tests.support.allowances import allow, refund, refund_of
from tests.support.attachments import uploaded
from tests.support.installing import ROOT, link_in, link_in_the_client
from tests.support.receipts import public_keys, read_receipt, receipt_of, sha256, stated

OPERATION = "./deploy.sh v2"
AMOUNTS = {"type": "object", "properties": {"eur": {"type": "integer"}}}


@pytest.fixture
async def keys(gateway, tmp_path):
    path = tmp_path / "keys.json"
    path.write_text(json.dumps(await public_keys(gateway)))
    return path


@pytest.fixture
async def receipt(gateway):
    return await receipt_of(gateway, await gateway.approved(operation=OPERATION), OPERATION)


@pytest.fixture
def verify(keys, monkeypatch, capsys):
    def run(content, *flags):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return main(["verify", "--keys", str(keys), *flags]), *capsys.readouterr()

    return run


def reason(receipt, keys, **wanted):
    with pytest.raises(InvalidReceiptError) as raised:
        verify_receipt(receipt, keys, **wanted)
    return raised.value.reason


def encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def signed(gateway, statement, media_type="sayso-receipt+jwt"):
    return gateway.ctx.read(
        lambda tables: SigningKeys(tables.db, gateway.ctx.cipher).sign(media_type, statement)
    )


async def test_the_sdk_claims_and_verifies(gateway, connect_either, keys):
    sayso = connect_either(gateway)
    row = await gateway.approved(call=refund_of(5))

    claimed = await sayso.claim(row["hitlId"], call=refund_of(5), audience="shop")

    assert await sayso.get_receipt(claimed) == claimed.receipt
    await gateway.stop()
    call = {"arguments": {"eur": 5.0}, "name": "refund"}
    found = verify_receipt(claimed.receipt, keys, call=call, audience="shop", max_age=300)
    assert (found.hitl_id, found.claimed_at) == (row["hitlId"], claimed.claim.at)
    assert [(it.name, it.surface) for it in found.approvers] == [("ada", "api")]
    for other in (refund_of(6), refund_of("5"), {**call, "name": "pay"}):
        assert reason(claimed.receipt, keys, call=other) == "call"
    assert reason(claimed.receipt, keys, call=call, audience="bank") == "audience"
    assert reason(claimed.receipt, keys, operation="") == "operation"


async def test_only_what_the_gateway_signed_as_a_receipt_passes(
    gateway, new_gateway, keys, receipt
):
    header, payload, signature = receipt.split(".")
    statement = await stated(gateway, receipt)
    kid = json.loads(keys.read_text())["keys"][0]["kid"]
    altered = encoded({**statement, "notBy": ["bob"]})

    for damaged in (
        f"{header}.{altered}.{signature}",
        f"{encoded({'alg': 'none', 'kid': kid})}.{payload}.",
        f"{encoded({'alg': 'HS256', 'kid': kid})}.{payload}.{signature}",
        f"{encoded(['alg'])}.{payload}.{signature}",
        f"{encoded({'alg': ['EdDSA'], 'kid': kid, 'crit': 1})}.{payload}.{signature}",
        receipt[:-4],
        f"{receipt}\n{receipt}",
        "é.\ud800.x",
        "x" * 200_000,
        await signed(gateway, statement, "checkpoint"),
    ):
        assert reason(damaged, keys, operation=OPERATION) == "signature", damaged
    assert reason(None, keys, operation=OPERATION) == "missing"
    others = await public_keys(await new_gateway().start())
    assert reason(receipt, others, operation=OPERATION) == "key"


async def test_age_counts_from_the_claim_or_from_the_approval(gateway, keys, receipt):
    statement = await stated(gateway, receipt)

    def dated(**minutes_ago):
        now = datetime.now(UTC)
        times = {name: now - timedelta(minutes=ago) for name, ago in minutes_ago.items()}
        return signed(gateway, statement | {name: at.isoformat() for name, at in times.items()})

    late = await dated(approvedAt=60, claimedAt=10)

    assert verify_receipt(late, keys, operation=OPERATION, max_age=timedelta(minutes=20))
    assert reason(late, keys, operation=OPERATION, max_age=300) == "age"
    assert reason(late, keys, operation=OPERATION, approved_within=1200) == "age"
    assert reason(await dated(claimedAt=-10), keys, operation=OPERATION, max_age=300) == "age"


async def test_what_a_gate_has_done_cannot_be_done_again_elsewhere(new_gateway, tmp_path):
    gateway = await gates.Bank(tmp_path / "bank").put_behind(new_gateway()).start()
    async with gates.at_gate(gateway) as agent:
        await gates.approved(gateway, agent.begin("pay", eur=40))
    (row,) = await gates.requests_of(gateway, status="answered", kind="approval")

    used = (await read_receipt(gateway, row)).json()["receipt"]

    keys, call = await public_keys(gateway), row["payload"]["call"]
    assert reason(used, keys, call=call) == "audience"
    assert verify_receipt(used, keys, call=call, audience="gate:bank").hitl_id == row["hitlId"]


async def test_after_an_edit_the_operation_alone_is_not_enough(gateway, keys):
    of_call = await gateway.approval(
        operation="refund", call=refund_of(120), editable={"schema": AMOUNTS}
    )
    of_values = await gateway.approval(
        operation="refund", editable={"schema": AMOUNTS, "values": {"eur": 120}}
    )
    for row in (of_call, of_values):
        await gateway.answer(row, {"actionId": "approve", "data": {"eur": 50}})

    of_call = await receipt_of(gateway, of_call, call=refund_of(50))
    of_values = await receipt_of(gateway, of_values, "refund", data={"eur": 50})

    assert verify_receipt(of_call, keys, call=refund_of(50))
    assert reason(of_call, keys, call=refund_of(120)) == "call"
    assert reason(of_call, keys, operation="refund") == "call"
    assert verify_receipt(of_values, keys, operation="refund", data={"eur": 50})
    assert reason(of_values, keys, operation="refund", data={"eur": 120}) == "data"
    assert reason(of_values, keys, operation="refund") == "data"


async def test_an_allowance_is_nobodys_approval(gateway, keys):
    await allow(gateway)
    call = refund_of(5)
    receipt = await receipt_of(gateway, await refund(gateway, 5), call=call)

    assert verify_receipt(receipt, keys, call=call).approvers == ()
    assert reason(receipt, keys, call=call, approvers=["ada"]) == "approvers"
    assert reason(receipt, keys, call=call, approvals_needed=1) == "approvers"


async def test_a_huge_integer_is_claimed_and_verified_to_its_last_digit(gateway, keys):
    call = refund_of([2**60, 1.0])
    receipt = await receipt_of(gateway, await gateway.approved(call=call), call=call)

    assert verify_receipt(receipt, keys, call=call)
    assert reason(receipt, keys, call=refund_of([2**60 + 1, 1])) == "call"
    assert digests.of_json({"b": [2**60, 1.0], "a": "é"}) == sha256(f'{{"a":"é","b":[{2**60},1]}}')


async def test_a_mistake_of_the_caller_never_passes(keys, receipt, tmp_path):
    for wrong in ({}, {"call": refund_of(float("nan"))}, {"operation": "x", "approvers": "ada"}):
        with pytest.raises(UsageError):
            verify_receipt(receipt, keys, **wrong)
    with pytest.raises(UsageError, match="Cannot read the keys"):
        verify_receipt(receipt, tmp_path / "missing", operation=OPERATION)
    for text in ("", "<html>", "[]", '{"keys": []}', '{"keys": [1]}', '{"error": {}}'):
        keys.write_text(text)
        with pytest.raises(UsageError, match="holds no public keys"):
            verify_receipt(receipt, keys, operation=OPERATION)


async def test_the_command_says_which_check_failed(gateway, verify, tmp_path):
    plan, other = tmp_path / "plan", tmp_path / "other"
    plan.write_text("+ 1 server")
    other.write_text("- 1 server")
    attached = await uploaded(gateway, plan.read_bytes())
    row = await gateway.approved(operation=OPERATION, attachments=[attached])
    claimed = await gateway.cli(
        "claim", row["hitlId"], "--operation", OPERATION, "--audience", "shop"
    )
    receipt, work = claimed.out.encode(), ("--operation", OPERATION)

    holding = ("--audience", "shop", "--max-age", "5m", "--approver", "ada")
    assert verify(receipt, *work, *holding, "--attachment", str(plan)) == (
        0,
        f"{row['hitlId']}\n",
        "sayso: The receipt holds: approved by ada.\n",
    )
    for flags, said in [
        (("--operation", f"{OPERATION} "), "This is not the operation that was approved."),
        (("--call", "deploy"), "The receipt names no call."),
        (("--data", "{}"), "The receipt names no data."),
        (("--audience", "bank"), "names the audience 'shop', and 'bank' is needed."),
        (("--rule", "deploys"), "names no rule, and 'deploys' is needed."),
        (("--max-age", "1ms"), "It was claimed"),
        (("--approved-within", "1ms"), "It was approved"),
        (("--approver", "bob"), "approved by ada, and it needs the approval of bob."),
        (("--approvals-needed", "2"), "it needs the approval of 2 people."),
        (("--attachment", str(other)), "differs from every file that was attached"),
        (("--file", str(plan)), "The receipt pins no file with the name"),
    ]:
        code, out, err = verify(receipt, *work, *flags)
        assert (code, out) == (1, "")
        assert said in err
    assert verify(receipt)[0] == 2
    code, out, _ = verify(b"", *work, "--json")
    assert (code, json.loads(out)["error"]["detail"]) == (1, {"reason": "missing"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_files_as_windows_saves_them_verify(keys, receipt, verify, encoding):
    keys.write_text(keys.read_text(), encoding=encoding)

    assert verify(f"{receipt}\r\n".encode(encoding), "--operation", OPERATION)[0] == 0


async def test_the_client_alone_verifies_with_its_extra(keys, receipt, tmp_path):
    project = tomllib.loads((ROOT / "client" / "pyproject.toml").read_text())["project"]
    alone = tmp_path / "alone"
    link_in_the_client(alone)
    script = "from sayso.cli import main; raise SystemExit(main())"
    words = [sys.executable, "-SEc", script, "verify", "--keys", keys, "--operation", OPERATION]

    def run():
        return subprocess.run(words, input=receipt, cwd=alone, capture_output=True, text=True)

    assert run().stderr.endswith("pip install './client[receipts]'\n")
    link_in(project["optional-dependencies"]["receipts"], alone)
    assert run().stderr == "sayso: The receipt holds: approved by ada.\n"
