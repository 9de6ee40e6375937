"""The examples in the manual's page on grants, run as they are written."""

import asyncio
import json
import sys

from tests.support.allowances import passed_by, refund
from tests.support.gateway import token_of
from tests.support.grants import ok, pending
from tests.support.manual import configured_from, example
from tests.support.waiting import until

GRANTS = "how-to/grants.md"


async def test_the_program_on_the_grants_page_sends_once_an_owner_allows_it(new_gateway):
    keys = {"RUNTIME_KEY": token_of("runtime"), "ADA_KEY": token_of("ada")}
    gateway = configured_from(GRANTS, new_gateway(), **keys)
    gateway.write("engine-capabilities.json", example(GRANTS, "json"))
    await gateway.start()
    program = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", example(GRANTS, "python")),
        env=gateway.env(SAYSO_URL=gateway.url, SAYSO_TOKEN=token_of("runtime")),
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        (row,) = await until(lambda: pending(gateway), "the card")
        assert (row["risk"], row["grantTerms"]["lifeHours"]) == ("dangerous", 24)

        await gateway.approve(row)

        assert (await program.communicate())[0] == b"sending\n"
    finally:
        if program.returncode is None:
            program.kill()


async def test_the_allowance_on_the_grants_page_passes_small_refunds(new_gateway):
    gateway = new_gateway()
    gateway.add_key("billing")
    await gateway.start()
    body = json.loads(example(f"{GRANTS}#Allowances", "json"))

    grant = await ok(gateway.call("POST", "/v1/grants", body, by="ada"), 201)

    assert passed_by(await refund(gateway, 50, by="billing")) == grant["grantId"]
    assert not passed_by(await refund(gateway, 51, by="billing"))
