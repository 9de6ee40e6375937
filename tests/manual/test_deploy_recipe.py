"""The manual's deploy script runs only with a receipt for its exact arguments, and only once."""

import asyncio
import json
import os
from pathlib import Path

import pytest

from sayso import InvalidReceiptError, verify_receipt
from tests.manual.running import agree_to_everything
from tests.support.gateway import SAYSO, token_of
from tests.support.manual import ROOT, blocks_in
from tests.support.node import run
from tests.support.receipts import public_keys, read_receipt, receipt_of
from tests.support.waiting import until

PAGE = ROOT / "docs" / "how-to" / "receipts.md"
SCRIPT, COMMAND = (it.code for it in blocks_in(PAGE) if it.mark.startswith("run by"))


@pytest.fixture
async def shell(gateway, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("used").mkdir()
    Path("keys.json").write_text(json.dumps(await public_keys(gateway)))
    Path("deploy.sh").write_text(SCRIPT)
    Path("deploy.sh").chmod(0o755)
    env = gateway.env(SAYSO_URL=gateway.url, SAYSO_TOKEN=token_of("ci"))
    env["PATH"] = f"{Path(SAYSO).parent}:{os.environ['PATH']}"
    return lambda line, **extra: run("sh", "-c", line, cwd=tmp_path, **env, **extra)


async def test_it_deploys_under_sayso_run_and_refuses_that_receipt_again(gateway, shell):
    running = asyncio.create_task(shell(COMMAND, SAYSO_RECEIPT="an outer command's"))

    async def has_ended():
        await agree_to_everything(gateway)
        return running.done()

    await until(has_ended, "the deploy")

    assert (running.result().code, running.result().out) == (0, "deploying v2\n")
    (used,) = Path("used").iterdir()
    receipt = (await read_receipt(gateway, {"hitlId": used.name})).json()["receipt"]
    again = await shell("./deploy.sh v2", SAYSO_RECEIPT=receipt)
    assert (again.code, again.out) == (1, "")
    assert "cannot be used again" in again.err

    pinned = {"operation": "./deploy.sh v2", "files": ["deploy.sh"]}
    assert verify_receipt(receipt, "keys.json", **pinned).hitl_id == used.name
    Path("deploy.sh").write_text("echo changed")
    with pytest.raises(InvalidReceiptError, match="is not as it was"):
        verify_receipt(receipt, "keys.json", **pinned)


async def test_it_refuses_other_arguments_and_no_receipt(gateway, shell):
    operation = "./deploy.sh v2 eu"
    row = await gateway.approved(operation=operation)
    receipt = await receipt_of(gateway, row, operation, aud="production")

    joined = await shell("./deploy.sh 'v2 eu'", SAYSO_RECEIPT=receipt)
    without = await shell(operation)

    assert (joined.code, joined.out, without.code, without.out) == (1, "", 1, "")
    assert "not the operation" in joined.err
    assert "There is no receipt" in without.err
