import asyncio
import os
import sys
from pathlib import Path

from tests.support.gateway import SAYSO, token_of

EXAMPLES = Path(__file__).parents[2] / "examples"


async def begin(gateway, interpreter, example):
    path = f"{Path(SAYSO).parent}{os.pathsep}{os.environ['PATH']}"
    env = gateway.env(SAYSO_URL=gateway.url, SAYSO_TOKEN=token_of("ci"), PATH=path)
    return await asyncio.create_subprocess_exec(
        interpreter, EXAMPLES / example, env=env, stdout=asyncio.subprocess.PIPE
    )


async def test_the_refund_runs_once_approved(gateway, pending_row):
    example = await begin(gateway, sys.executable, "refund.py")

    await gateway.approve(await pending_row(gateway))

    assert (await example.communicate())[0] == b"Refunded 49.90 EUR on order 1187.\n"


async def test_the_deploy_goes_where_it_was_told(gateway, pending_row):
    example = await begin(gateway, "sh", "deploy.sh")

    await gateway.answer(await pending_row(gateway), {"answers": [{"selected": ["us-east"]}]})
    await gateway.approve(await pending_row(gateway))

    assert (await example.communicate())[0].endswith(b"Deploying v2 to us-east.\n")
