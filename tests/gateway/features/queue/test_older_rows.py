"""What an earlier version stored is found in the same ways as what this one stores."""

from importlib import import_module

from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import text

from gateway.infra.text.search import BETWEEN_FIELDS

MIGRATION = "gateway.infra.db.migrations.versions.0018_more_to_find_requests_by"
INDEXED = ("asked_by", "rule", "route", "verdict", "decided_by")


def stored_for_finding(tables):
    rows = tables.db.execute(text(f"SELECT search, seq, risk, {', '.join(INDEXED)} FROM requests"))
    words = {tuple(columns): sorted(search.split(BETWEEN_FIELDS)) for search, *columns in rows}
    return words, set(map(tuple, tables.db.execute(text("SELECT * FROM terms"))))


def as_it_was_stored_and_then_migrated(tables):
    db = tables.db
    db.execute(text("DROP INDEX requests_tallied"))
    db.execute(text("CREATE INDEX requests_tallied ON requests (status)"))
    for name in INDEXED:
        db.execute(text(f"DROP INDEX requests_by_{name}"))
    for name in ("risk", *INDEXED):
        db.execute(text(f"ALTER TABLE requests DROP COLUMN {name}"))
    db.execute(text("DELETE FROM terms WHERE term = 'earlier_approver'"))
    searched = f"ship?{BETWEEN_FIELDS}ship **v2**\N{EN QUAD}"
    db.execute(text("UPDATE requests SET search = :searched"), {"searched": searched})
    with Operations.context(MigrationContext.configure(db)):
        import_module(MIGRATION).upgrade()


async def test_the_migration_fills_in_all_that_a_new_request_has(database, new_gateway):
    gateway = new_gateway(database=database)
    gateway.config["routes"] = {"desk": [{"to": ["owners"]}]}
    gateway.config["rules"] = [{"name": "money", "when": "'pay' in tags", "approvalsNeeded": 2}]
    await gateway.start()

    async def ask(**fields):
        return await gateway.approval("Ship?", message="Ship **v2**\0", **fields)

    paid, refused, half_approved = [await ask(tags=["pay", "Straße"]) for _ in range(3)]
    for row in (paid, refused, half_approved, await ask(risk="dangerous", producer="Shop")):
        await gateway.approve(row)
    await gateway.approve(paid, by="bob")
    await gateway.answer(refused, {"actionId": "deny"}, by="bob")
    await gateway.cancel(await ask(route="desk"))
    before = await gateway.ctx.read(stored_for_finding)

    await gateway.ctx.write(as_it_was_stored_and_then_migrated)

    assert await gateway.ctx.read(stored_for_finding) == before
    assert (1, "moderate", "key:ci", "money", None, "approved", "bob") in before[0]
    assert [term for term in before[1] if "ada" in term] == [(1, "earlier_approver", "ada")]
