"""A session that was handed a secret before held secrets had a table still has it scrubbed."""

import json
import sqlite3
from contextlib import closing

from gateway.features.agents.sql import Agents
from gateway.features.secrets.scrubbing import held_by_agent
from tests.support.formats import FORMATS_FOLDER
from tests.support.secrets import SECRET

DUMP = FORMATS_FOLDER / "0007.sql"


async def test_an_agents_fingerprints_survive_the_upgrade(new_gateway):
    first = await new_gateway().start()
    fingerprint = {
        "ref": "sec_1",
        "length": len(SECRET),
        "digest": first.ctx.cipher.fingerprint(SECRET),
    }
    await first.stop()
    given = f'"givenSecrets":["sec_1"],"fingerprints":[{json.dumps(fingerprint)}]'
    for path in (first.folder / "data").glob("sayso.db*"):
        path.unlink()
    with closing(sqlite3.connect(first.folder / "data/sayso.db")) as db:
        db.executescript(DUMP.read_text().replace('"givenSecrets":[],"fingerprints":[]', given))
        db.executescript("DELETE FROM facts; DELETE FROM secrets")  # they are of another key
        (agent_id,) = db.execute("SELECT id FROM agents").fetchone()

    ctx = (await first.start()).ctx
    held = await ctx.read(
        lambda tables: held_by_agent(Agents(tables.db).get(agent_id), tables, ctx.cipher)
    )

    assert ctx.redactor.also_hiding(held).text(f"use {SECRET}") == "use [redacted]"
