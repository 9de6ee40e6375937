"""Prepared statements on one PostgreSQL connection, sent together where no answer is awaited.

This speaks to libpq itself, because a gateway measured markedly slower with psycopg's plain
execution, which makes a round trip for each statement, and with psycopg's own pipeline. That
pipeline also sends statements ahead of the batch's end, so a replica that froze between the two
would keep its locks: see `_BATCH_BYTES`.
"""

import hashlib
import select
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.adapt import Buffer, PyFormat, Transformer
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult

# libpq sends 8 KiB as soon as it has it. If we froze with half a batch sent, the server would not
# count the transaction as idle, and so would never take its locks away.
_BATCH_BYTES = 8000
_BYTES_AROUND_A_CALL = 64
_BYTES_AROUND_A_VALUE = 6


@dataclass(slots=True)
class _Call:
    sql: str
    values: Sequence[Buffer | None]
    result: PGresult | None = None

    @property
    def size(self) -> int:
        content = sum(map(len, filter(None, self.values)))
        return content + _BYTES_AROUND_A_CALL + _BYTES_AROUND_A_VALUE * len(self.values)


class Pipeline:
    """Statements run in the order given. An error is raised by whichever method sends it."""

    def __init__(self, driver: psycopg.Connection[Any]) -> None:
        self._driver = driver
        self._libpq = driver.pgconn
        self._adapter = Transformer(driver)
        self._names: dict[str, bytes] = {}
        self._unsent: list[_Call] = []

    def run(self, sql: str, values: Sequence[Any]) -> tuple[list[Any], int]:
        """Return its rows, and how many rows it changed."""
        self.run_soon(sql, values)
        result = self._send_all()
        return self._rows_of(result), result.command_tuples or 0

    def run_soon(self, sql: str, values: Sequence[Any] = ()) -> None:
        dumped = self._adapter.dump_sequence(values, [PyFormat.TEXT] * len(values))
        self._unsent.append(_Call(sql, dumped))

    def read_soon(self, sql: str, values: Sequence[Any]) -> Callable[[], list[Any]]:
        """Return what gives its rows. That sends it, unless something else has by then."""
        self.run_soon(sql, values)
        call = self._unsent[-1]

        def rows() -> list[Any]:
            if call.result is None:
                self._send_all()
            assert call.result is not None
            return self._rows_of(call.result)

        return rows

    def flush(self) -> None:
        """Call this before anything else uses the connection."""
        if self._unsent:
            self._send_all()

    def commit(self) -> None:
        self.run_soon("COMMIT")
        self._send_all()

    def roll_back(self) -> None:
        """This bypasses psycopg, which would drop every prepared statement."""
        self._unsent = []
        if self._libpq.transaction_status != psycopg.pq.TransactionStatus.IDLE:
            self._checked(self._libpq.exec_(b"ROLLBACK"))

    def _send_all(self) -> PGresult:
        calls, self._unsent = self._unsent, []
        for call in calls:
            if call.sql not in self._names:
                self._prepare(call.sql)
        for batch in _batches(calls):
            results = list(map(self._checked, self._exchange(batch)))
            for call, result in zip(batch, results, strict=True):
                call.result = result
        return results[-1]

    def _rows_of(self, result: PGresult) -> list[Any]:
        self._adapter.set_pgresult(result)
        return self._adapter.load_rows(0, result.ntuples, tuple)

    def _prepare(self, sql: str) -> None:
        """It is named for its text, so no pooler can ever hand its values to another statement."""
        name = f"sayso_{hashlib.sha256(sql.encode()).hexdigest()[:32]}".encode()
        self._checked(self._libpq.prepare(name, sql.encode()))
        self._names[sql] = name

    def _exchange(self, batch: list[_Call]) -> list[PGresult]:
        libpq = self._libpq
        if len(batch) == 1:
            name, values = self._names[batch[0].sql], batch[0].values
            return [libpq.exec_prepared(name, values)]  # type: ignore[arg-type]  # it takes None
        try:
            libpq.enter_pipeline_mode()
            for call in batch:
                libpq.send_query_prepared(self._names[call.sql], call.values)
            libpq.pipeline_sync()
            while libpq.flush():
                self._wait_until(select.POLLOUT)
            results = list(self._results())
            libpq.exit_pipeline_mode()
        except BaseException:
            self._driver.close()  # no one could tell which answers are still to come
            raise
        return results

    def _results(self) -> Iterator[PGresult]:
        while True:
            while self._libpq.is_busy():  # or `get_result` would wait, holding the GIL
                self._wait_until(select.POLLIN)
                self._libpq.consume_input()
            result = self._libpq.get_result()
            if result is None:  # between one statement's results and the next one's
                self._check_connected()
            elif result.status == ExecStatus.PIPELINE_SYNC:
                return
            else:
                yield result

    def _wait_until(self, ready_to: int) -> None:
        poll = select.poll()
        poll.register(self._libpq.socket, ready_to)
        poll.poll()

    def _checked(self, result: PGresult) -> PGresult:
        if result.status in (ExecStatus.COMMAND_OK, ExecStatus.TUPLES_OK):
            return result
        self._check_connected()
        raise psycopg.errors.error_from_result(result, self._driver.info.encoding)

    def _check_connected(self) -> None:
        if self._driver.closed:
            raise psycopg.OperationalError(self._libpq.get_error_message())


def _batches(calls: list[_Call]) -> Iterator[list[_Call]]:
    """A call that is too large for any batch goes alone."""
    batch: list[_Call] = []
    size = 0
    for call in calls:
        size += call.size
        if batch and size > _BATCH_BYTES:
            yield batch
            batch, size = [], call.size
        batch.append(call)
    yield batch
