"""One transaction on PostgreSQL, in few round trips: each costs more than a statement does."""

from collections.abc import Callable

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

from gateway.store.base import T, unavailable
from gateway.store.prepared import LAST, Bound, as_sqlalchemy_error
from gateway.store.tx import Tx

_TRIES = 4
# A unique violation, a serialization failure, a deadlock: run again, the work sees the winner.
_CONFLICTS = frozenset({"23505", "40001", "40P01"})


def transact(engine: Engine, work: Callable[[Tx], T], tries: int = _TRIES) -> T:
    """A pooled connection is not tested first: if it turns out dead, the work is run again."""
    may_have_committed = False
    try:
        with engine.begin() as db:
            last: list[Bound] = []
            db.info[LAST] = last
            result = work(Tx(db))
            may_have_committed = True
            if last:
                _commit_with(db, last)
            return result
    except DBAPIError as error:
        is_conflict = getattr(error.orig, "sqlstate", None) in _CONFLICTS
        is_stale = error.connection_invalidated and not may_have_committed
        if (is_conflict or is_stale) and tries > 1:
            return transact(engine, work, tries - 1)
        if isinstance(error, OperationalError | InterfaceError) or error.connection_invalidated:
            raise unavailable(error) from error
        raise


def _commit_with(db: Connection, statements: list[Bound]) -> None:
    """As one message, so that the lock on commit order is never held while we wait for a turn."""
    import psycopg

    driver = db.connection.driver_connection
    assert driver is not None
    try:
        cursor = psycopg.ClientCursor(driver)
        script = [cursor.mogrify(sql, values) for sql, values in statements]
        cursor.execute("; ".join([*script, "COMMIT"]))
    except psycopg.Error as error:
        raise as_sqlalchemy_error(db, error) from error
