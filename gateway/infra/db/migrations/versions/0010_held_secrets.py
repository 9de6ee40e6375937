"""Which secrets are scrubbed from what each key and each agent tree sends."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_NONE_GIVEN = ',"givenSecrets":[],"fingerprints":[]'


def upgrade() -> None:
    held = op.create_table(
        "held_secrets",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("ref", sa.Text(), nullable=False),
        sa.Column("record", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.create_index("held_secrets_of_holder", "held_secrets", ["holder", "ref"], unique=True)
    op.bulk_insert(held, [*_of_keys(), *_taken_from_agents()])


def _of_keys() -> list[dict[str, str]]:
    query = "SELECT owner, ref FROM secrets JOIN requests ON requests.id = request_id"
    rows = op.get_bind().execute(sa.text(query))
    # A hook's or a bot's name has a colon.
    return [_row(f"key:{owner}", ref, []) for owner, ref in rows if ":" not in owner]


def _taken_from_agents() -> list[dict[str, str]]:
    db, rows = op.get_bind(), []
    emptied = sa.text("UPDATE agents SET record = replace(record, :fields, '')")
    db.execute(emptied, {"fields": _NONE_GIVEN})
    given = sa.text("SELECT id, record FROM agents WHERE record LIKE '%\"givenSecrets\"%'")
    for agent_id, stored in db.execute(given).all():
        record = json.loads(stored)
        refs, fingerprints = record.pop("givenSecrets", []), record.pop("fingerprints", [])
        if not record.get("lineage"):  # a child had only copies of its parent's
            rows += [_row(f"agent:{agent_id}", ref, fingerprints) for ref in refs]
        rewrite = sa.text("UPDATE agents SET record = :record WHERE id = :id")
        db.execute(rewrite, {"record": json.dumps(record, separators=(",", ":")), "id": agent_id})
    return rows


def _row(holder: str, ref: str, fingerprints: list[dict[str, object]]) -> dict[str, str]:
    own = [
        {"length": it["length"], "digest": it["digest"]} for it in fingerprints if it["ref"] == ref
    ]
    return {"holder": holder, "ref": ref, "record": json.dumps({"ref": ref, "fingerprints": own})}
