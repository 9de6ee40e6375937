"""A claim returns a signed statement of who approved what, which gives away no secret."""

import json

from tests.support import node
from tests.support.allowances import allow, refund, refund_of
from tests.support.attachments import uploaded
from tests.support.hooks import add_hook
from tests.support.outcomes import gist
from tests.support.receipts import public_keys, read_receipt, receipt_of, sha256, stated

WITH_A_SECRET = "PASSWORD=hunter2hunter2 make deploy"
WITH_JOSE = """
import { createHash } from "node:crypto";
import canonicalize from "canonicalize";
import { createLocalJWKSet, jwtVerify } from "jose";

const { KEYS, RECEIPT, CALL } = process.env;
const wanted = { typ: "sayso-receipt+jwt", audience: "shop", maxTokenAge: "5m" };
const { payload } = await jwtVerify(RECEIPT, createLocalJWKSet(JSON.parse(KEYS)), wanted);
const digest = createHash("sha256").update(canonicalize(JSON.parse(CALL))).digest("hex");
console.log(payload.jti, payload.callSha256 === digest);
"""


async def test_it_states_who_approved_what(telegram, database, new_gateway):
    gateway = new_gateway(telegram, database=database)
    tiers = [{"to": ["owners"], "approvalsNeeded": 2}]
    gateway.config["routes"] = {"two": tiers}
    gateway.config["rules"] = [{"name": "deploys", "when": "true", "route": "two"}]
    await gateway.start()
    call = {"name": "deploy", "arguments": {"to": "é", "count": 2.0}}
    plan = await uploaded(gateway, b"+ 1 server")
    row = await gateway.approval(
        operation="deploy v2", call=call, attachments=[plan], notBy=["cleo"]
    )
    await telegram.press(await telegram.card("Deploy"), "Approve", by="bob")
    await gateway.approve(row, by="ada")
    await gateway.decided(row)
    assert gist(await read_receipt(gateway, row)) == "409 not_claimed"

    receipt = await receipt_of(gateway, row, call=call, aud="shop")

    row, statement = await gateway.read(row), await stated(gateway, receipt)
    voted = {vote["by"]: vote["at"] for vote in row["votes"]}
    assert isinstance(statement.pop("iat"), int)
    assert sorted(statement.pop("approvers"), key=lambda it: it["name"]) == [
        {"name": "ada", "at": voted["ada"], "surface": "api"},
        {"name": "bob", "at": voted["bob"], "surface": "telegram"},
    ]
    assert statement == {
        "iss": gateway.url,
        "jti": row["hitlId"],
        "aud": "shop",
        "askedBy": "key:ci",
        "rule": "deploys",
        "notBy": ["cleo"],
        "approvedAt": row["decidedAt"],
        "claimedAt": row["claim"]["at"],
        "claimedBy": "key:ci",
        "operationSha256": sha256("deploy v2"),
        "callSha256": sha256('{"arguments":{"count":2,"to":"é"},"name":"deploy"}'),
        "attachments": [{"name": "plan.txt", "sha256": sha256("+ 1 server")}],
        "files": [],
    }
    for reader in ("ci", "ada"):
        assert (await read_receipt(gateway, row, reader)).json() == {"receipt": receipt}
    assert gist(await read_receipt(gateway, row, "other")) == "404 not_found"


async def test_an_approval_given_in_advance_names_no_approver(gateway):
    grant = (await allow(gateway)).json()
    allowed = await receipt_of(gateway, await refund(gateway, 5), call=refund_of(5))
    same = {"operation": "ls", "remember": {"key": "ls", "forMs": 60_000}}
    first = await gateway.approval(**same)
    await gateway.answer(first, {"actionId": "approve_and_remember"}, by="bob")
    second = await gateway.approval(**same)

    allowed = await stated(gateway, allowed)
    given, remembered = [
        await stated(gateway, await receipt_of(gateway, row, "ls")) for row in (first, second)
    ]

    assert allowed["approvers"] == remembered["approvers"] == []
    assert allowed["allowance"] == {
        "grantId": grant["grantId"],
        "givenBy": "ada",
        "remembered": False,
    }
    assert (remembered["allowance"]["givenBy"], remembered["allowance"]["remembered"]) == (
        "bob",
        True,
    )
    assert [it["name"] for it in given["approvers"]] == ["bob"]
    assert "allowance" not in given


async def test_a_digest_of_a_secret_is_neither_stored_nor_given_to_a_reader(gateway):
    call = {"name": "login", "arguments": {"password": "hunter2hunter2"}}
    file = await uploaded(gateway, WITH_A_SECRET.encode())
    rows = [
        await gateway.approved(operation=WITH_A_SECRET),
        await gateway.approved(call=call),
        await gateway.approved(attachments=[file]),
    ]

    receipts = [
        await receipt_of(gateway, rows[0], WITH_A_SECRET),
        await receipt_of(gateway, rows[1], call=call),
        await receipt_of(gateway, rows[2]),
    ]

    of_text, of_call, of_file = [await stated(gateway, it) for it in receipts]
    digest = sha256(WITH_A_SECRET)
    assert of_text["operationSha256"] == of_file["attachments"][0]["sha256"] == digest
    for row, receipt in zip(rows, receipts, strict=True):
        assert (await read_receipt(gateway, row)).json() == {"receipt": receipt}
        assert gist(await read_receipt(gateway, row, "ada")) == "403 scope"
    stored = b"".join(it.read_bytes() for it in (gateway.folder / "data").glob("sayso.db*"))
    assert rows[0]["hitlId"].encode() in stored
    for giveaway in (digest, of_call["callSha256"], *(it.split(".")[1] for it in receipts)):
        assert giveaway.encode() not in stored


async def test_a_redacted_operation_that_the_claim_left_out_is_not_stated(gateway):
    row = await gateway.approved(operation=WITH_A_SECRET, call=refund_of(5))

    statement = await stated(gateway, await receipt_of(gateway, row, call=refund_of(5)))

    assert "operationSha256" not in statement


async def test_a_hooks_agent_gets_the_digest_of_a_file_as_it_saw_it(new_gateway, receiver):
    gateway = new_gateway()
    gateway.config["webhooks"] = {"engine": {"url": receiver.url, "secret": "s" * 32}}
    gateway.write("role-mailer.md", "---\nwebhook: engine\n---\n")
    add_hook(gateway, "send", event="hitl:responded", agent={"role": "mailer"})
    await gateway.start()
    row = await gateway.approved(attachments=[await uploaded(gateway, WITH_A_SECRET.encode())])
    (started,) = await receiver.received(1)
    agent = json.loads(started.body)["agent"]

    receipt = await receipt_of(gateway, row, by=agent)

    (file,) = (await stated(gateway, receipt))["attachments"]
    assert file["sha256"] == row["payload"]["attachments"][0]["sha256"] != sha256(WITH_A_SECRET)
    assert (await read_receipt(gateway, row, agent)).json() == {"receipt": receipt}


async def test_a_claim_cannot_name_a_file_that_was_not_pinned(gateway):
    pin = {"sha256": sha256("plan A"), "salt": "0" * 64}
    names = [f"plan{n}" for n in range(1500)]
    checksums = dict.fromkeys(names, sha256(f"{pin['sha256']} {pin['salt']}")[:20])
    call = {"name": "run", "arguments": {"onlyIfUnchanged": checksums}}
    row = await gateway.approved(call=call)

    for files in ({"plan0": {**pin, "sha256": sha256("plan B")}}, {"other": pin}):
        refused = await gateway.claim(row, call=call, files=files)
        assert gist(refused) == "409 operation_mismatch files"
    receipt = await receipt_of(gateway, row, call=call, files=dict.fromkeys(names, pin))

    assert (await stated(gateway, receipt))["files"][0] == {
        "name": "plan0",
        "sha256": sha256("plan A"),
    }
    assert len(receipt) < 100_000  # it still fits in a command's environment
    assert gist(await read_receipt(gateway, row, "ada")) == "403 scope"


async def test_keys_outlast_a_rotation_but_not_the_encryption_key(gateway_on_each_database):
    gateway = gateway_on_each_database
    saved = await public_keys(gateway)
    row = await gateway.approved()
    old = await receipt_of(gateway, row)

    rotated = await gateway.cli("signing-keys", "--rotate", by=None)

    new = await receipt_of(gateway, await gateway.approved())
    keys = await public_keys(gateway)
    assert json.loads(rotated.out) == keys
    assert all("d" not in key for key in keys["keys"])
    assert keys["keys"][:2] == saved["keys"][::-1]  # so the saved copy verifies new receipts too
    assert old.split(".")[0] != new.split(".")[0]
    assert await stated(gateway, old)
    assert await stated(gateway, new)

    await gateway.stop()
    (gateway.folder / "data" / "encryption.key").unlink()
    await gateway.start(new_key=True)

    assert [it for it in (await public_keys(gateway))["keys"] if it in keys["keys"]] == []
    assert gist(await read_receipt(gateway, row)) == "409 secret_unreadable"


async def test_the_command_prints_no_keys_without_the_encryption_key(gateway):
    (gateway.folder / "data" / "encryption.key").unlink()

    ran = await gateway.cli("signing-keys", by=None)

    assert (ran.code, ran.out) == (1, "")
    assert "The encryption key is missing" in ran.err


async def test_a_library_in_another_language_verifies_it(gateway):
    folder = node.modules_of("tests").parent
    call = {"name": "pay", "arguments": {"€": 1e-7, "😀": [1.0, None], "\ufb33": "a\n\u2028"}}
    row = await gateway.approved(call=call)
    receipt = await receipt_of(gateway, row, call=call, aud="shop")
    env = {"KEYS": json.dumps(await public_keys(gateway)), "CALL": json.dumps(call)}

    ran = await node.run(
        "node", "--input-type=module", "-e", WITH_JOSE, cwd=folder, RECEIPT=receipt, **env
    )

    assert ran.out == f"{row['hitlId']} true\n", ran.err
