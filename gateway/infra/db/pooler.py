"""Refusing a connection pooler that lends a server's session to one client after another."""

from sqlalchemy import Connection, Engine, func, select

from gateway.model.errors import StartupError

_ROUNDS = 3
_REFUSAL = (
    "`database` leads to a connection pooler, such as PgBouncer, in transaction mode. "
    "Sayso's locks, notifications and prepared statements each need a session of their own. "
    "Use the database's direct address, or the pooler's session mode. The database was not changed."
)


def refuse_shared_sessions(engine: Engine) -> None:
    """Two connections must each keep one server process to themselves, in any order of use."""
    with engine.connect() as one, engine.connect() as other:
        seen: dict[Connection, set[int]] = {one: set(), other: set()}
        for db in (one, one, other) * _ROUNDS:
            db.execution_options(isolation_level="AUTOCOMMIT")
            seen[db].add(db.execute(select(func.pg_backend_pid())).scalar_one())
            db.rollback()
    if len(seen[one]) > 1 or len(seen[other]) > 1 or seen[one] == seen[other]:
        raise StartupError(_REFUSAL)
