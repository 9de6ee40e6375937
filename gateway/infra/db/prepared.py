"""Statements of the hot path, which go straight to the driver.

SQLAlchemy writes the SQL and knows the types, once. Running a statement through it as well would
cost several times what a look-up by key does.
"""

from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    Connection,
    Dialect,
    Insert,
    Select,
    Table,
    TextualSelect,
    Update,
    bindparam,
    func,
    insert,
    select,
)
from sqlalchemy.dialects.postgresql.base import PGDialect
from sqlalchemy.exc import DBAPIError

from gateway.infra.db.statements import COMMIT_ORDER, is_postgres

if TYPE_CHECKING:
    from gateway.infra.db.postgres_pipeline import Pipeline


_Statement = Select[*tuple[Any, ...]] | TextualSelect | Insert | Update
_Values = Mapping[str, Any]

PIPELINE = "pipeline"  # in the `info` of the connections that serve on PostgreSQL


class Prepared:
    """An INSERT or UPDATE sets the columns that the values name. No value may be a list."""

    def __init__(self, statement: _Statement) -> None:
        self._statement = statement
        self._compiled: dict[tuple[str, ...], _Compiled] = {}

    def rows(self, db: Connection, values: _Values) -> list[Any]:
        """The rows, as named tuples."""
        return self._execute(db, values)[0]

    def first(self, db: Connection, values: _Values) -> Any:
        """The first row, or None."""
        rows = self.rows(db, values)
        return rows[0] if rows else None

    def run(self, db: Connection, values: _Values) -> int:
        """Return how many rows it changed."""
        return self._execute(db, values)[1]

    def run_soon(self, db: Connection, values: _Values) -> None:
        """For when the result is not needed. PostgreSQL gets it just ahead of what runs next."""
        if pipeline := _pipeline_of(db):
            pipeline.run_soon(*self._compiled_for(db, values).bound(values))
        else:
            self.run(db, values)

    def rows_later(self, db: Connection, values: _Values) -> Callable[[], list[Any]]:
        """For rows that are needed only after another statement, whose round trip this shares."""
        if pipeline := _pipeline_of(db):
            compiled = self._compiled_for(db, values)
            read = pipeline.read_soon(*compiled.bound(values))
            return lambda: list(map(compiled.decoded, read()))
        rows = self.rows(db, values)
        return lambda: rows

    def _statement_for(self, db: Connection, given: list[str]) -> _Statement:
        return self._statement

    def _compiled_for(self, db: Connection, values: _Values) -> "_Compiled":
        key = (db.dialect.name, *values)
        if key not in self._compiled:
            given = list(values)
            self._compiled[key] = _Compiled(self._statement_for(db, given), db.dialect, given)
        return self._compiled[key]

    def _execute(self, db: Connection, values: _Values) -> tuple[list[Any], int]:
        compiled = self._compiled_for(db, values)
        if pipeline := _pipeline_of(db):
            rows, changed = pipeline.run(*compiled.bound(values))
        else:
            rows, changed = _run_on_driver(db, compiled, values)
        return list(map(compiled.decoded, rows)), changed


class InsertInCommitOrder(Prepared):
    """Adds a row, and returns its serial number. These numbers become visible in order.

    Otherwise a reader could pass a number whose transaction had not committed yet, and never see
    it. On PostgreSQL that takes a lock, held until commit; SQLite has only one writer.
    """

    def __init__(self, table: Table) -> None:
        self._table = table
        self._insert = insert(table).returning(*table.primary_key)
        super().__init__(self._insert)

    def _statement_for(self, db: Connection, given: list[str]) -> _Statement:
        if not is_postgres(db):
            return self._insert
        row = select(*(bindparam(name, type_=self._table.c[name].type) for name in given))
        # As a condition the lock is taken before the number is, with no round trip of its own.
        locked = func.pg_advisory_xact_lock(COMMIT_ORDER).is_not(None)
        return self._insert.from_select(given, row.where(locked))


def _pipeline_of(db: Connection) -> "Pipeline | None":
    return db.info.get(PIPELINE)


def _run_on_driver(db: Connection, compiled: "_Compiled", values: _Values) -> tuple[list[Any], int]:
    driver, driver_error = db.connection.driver_connection, db.dialect.loaded_dbapi.Error
    assert driver is not None
    try:
        if is_postgres(db):
            driver = db.dialect.loaded_dbapi.RawCursor(driver)  # the one that takes $1
        cursor = driver.execute(*compiled.bound(values))
        return cursor.fetchall() if compiled.has_rows else [], cursor.rowcount
    except driver_error as error:
        # So that callers meet one family of errors, however a statement was run.
        raise DBAPIError.instance(None, None, error, driver_error) from error


class _Compiled:
    def __init__(self, statement: _Statement, dialect: Dialect, given: list[str]) -> None:
        writer = dialect
        if isinstance(dialect, PGDialect):
            writer = type(dialect)(paramstyle="numeric_dollar")  # as the server itself reads it
        compiled = statement.compile(dialect=writer, column_keys=given)
        binds = {name: compiled.binds[name] for name in compiled.params}
        results = statement.exported_columns
        self._sql = compiled.string
        self._constants = {name: bind.value for name, bind in binds.items() if not bind.required}
        self._order = compiled.positiontup or []
        self._encoders = [
            (name, encode)
            for name, bind in binds.items()
            if (encode := bind.type.dialect_impl(dialect).bind_processor(dialect))
        ]
        self._decoders = [
            (place, decode)
            for place, column in enumerate(results)
            if (decode := column.type.dialect_impl(dialect).result_processor(dialect, None))
        ]
        self.has_rows = bool(results)
        names = list(map(str, results.keys()))
        self._row: Any = namedtuple("Row", names, rename=True)  # type: ignore[misc]

    def bound(self, values: _Values) -> tuple[str, list[Any]]:
        """The SQL, and its values in order."""
        named = {**self._constants, **values}
        for name, encode in self._encoders:
            named[name] = encode(named[name])
        return self._sql, [named[name] for name in self._order]

    def decoded(self, raw: Sequence[Any]) -> Any:
        fields = list(raw)
        for place, decode in self._decoders:
            fields[place] = decode(fields[place])
        return self._row._make(fields)
