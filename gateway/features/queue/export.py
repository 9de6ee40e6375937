"""Requests with their timelines as CSV or JSON Lines, for `sayso export` and the inbox."""

import csv
import json
import re
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass
from functools import partial
from io import StringIO
from typing import Any

from gateway.core.context import AppContext
from gateway.core.logic.views import reader_of
from gateway.core.reading import full_row
from gateway.core.sql.tables import Tables
from gateway.features.queue.logic import shareable, visibility_of
from gateway.features.queue.model import Position, Query, Visibility
from gateway.features.queue.service import selection_of
from gateway.features.queue.sql import Pages
from gateway.model.actors import Actor
from gateway.model.responses import APPROVING, Responder
from gateway.model.views import FullRow
from sayso.cli.terminal import harmless

BATCH = 200  # requests that are read at once

# Each column's place in the row. What has no column of its own is in `payload` or `context`.
_COLUMNS = {
    "hitlId": "hitlId",
    "kind": "kind",
    "status": "requestStatus",
    "risk": "risk",
    "title": "payload.title",
    "message": "payload.message",
    "operation": "payload.operation",
    "tags": "payload.tags",
    "askedBy": "context.askedBy",
    "agentId": "context.agentId",
    "producer": "context.producer",
    "runId": "context.runId",
    "sessionId": "context.sessionId",
    "addressee": "context.addressee",
    "createdAt": "createdAt",
    "expiresAt": "expiry.at",
    "decidedAt": "decidedAt",
    "verdict": "outcome.verdict",
    "label": "outcome.label",
    "quote": "outcome.quote",
    "respondedBy": "respondedBy",
    "responder": "outcome.responder",
    "response": "response",
    "payload": "payload",
    "context": "context",
    "timeline": "timeline",
    # New columns go last, as a spreadsheet's formulas find theirs by position.
    "approvedBy": "approvals.by",
    "claim": "claim.state",
    "resultOk": "result.ok",
    "resultSummary": "result.summary",
    "supersedes": "supersedes",
    "notBy": "notBy",
    "grantId": "outcome.grantId",
    "call": "payload.call.name",
    "arguments": "payload.call.arguments",
    "editedBy": "edited.by",
    "editedValues": "edited.values",
    "rule": "rule",
}
# Spreadsheets skip leading space, and in East Asian locales take the full-width signs too.
# Where the list separator is `;`, they also start a cell after one, or after a line break.
_FORMULA_START = re.compile(r"(^|[;\t\n])(?=[^\S\t\n]*\"*[=+\-@＝＋－＠])")


@dataclass(frozen=True, slots=True)
class Format:
    media_type: str
    heading: str
    line: Callable[[FullRow], str]


def export(
    ctx: AppContext, query: Query, written_as: Format, actor: Actor | None, *, shared: bool = False
) -> AsyncIterator[str]:
    """Every request that the query finds and the actor may read, from its first page to its last.

    With no actor it is for the operator, who can read the database anyway.
    """
    reader = reader_of(actor) if actor else ctx.config.primary_owner
    # Made once, so that `today` stays the same day however long the export takes.
    selection = selection_of(ctx, query.filters, visibility_of(actor) if actor else Visibility())

    def read_batch(after: Position | None, tables: Tables) -> tuple[str, Position | None]:
        requests, last = Pages(tables.db).read(selection, query.sort, after, BATCH)
        rows = (full_row(tables, request, reader) for request in requests)
        return "".join(written_as.line(shareable(row) if shared else row) for row in rows), last

    async def pieces() -> AsyncIterator[str]:
        """No transaction stays open between batches, however slowly they are taken."""
        yield written_as.heading
        after = None
        while True:
            batch = partial(read_batch, after)
            lines, after = await (ctx.scan(actor, batch) if actor else ctx.read(batch))
            yield lines
            if after is None:
                return

    return pieces()


def _json_line(row: FullRow) -> str:
    # As ASCII, so that no reader finds a line break in it and no terminal a command.
    return json.dumps(row.to_json(), separators=(",", ":")) + "\n"


def _csv_line(row: FullRow) -> str:
    fields = row.to_json()
    values = {column: _value_at(path, fields) for column, path in _COLUMNS.items()}
    values["title"] = row.payload.headline
    values["approvedBy"] = _approvers(values)
    values["notBy"] = ", ".join(row.not_by)
    return _as_csv(map(_cell, values.values()))


def _as_csv(cells: Iterable[str]) -> str:
    line = StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()


FORMATS = {
    # Without the mark, Excel does not read the file as UTF-8.
    "csv": Format("text/csv", "\N{BYTE ORDER MARK}" + _as_csv(_COLUMNS), _csv_line),
    "jsonl": Format("application/jsonl", "", _json_line),
}


def _approvers(values: dict[str, Any]) -> str | None:
    """`respondedBy` is only the last of several."""
    if values["verdict"] not in APPROVING:
        return None
    if values["responder"] in (Responder.REMEMBERED, Responder.ALLOWANCE):
        return f"{values['respondedBy']} ({values['responder']})"
    return ", ".join(values["approvedBy"] or ()) or values["respondedBy"]


def _value_at(path: str, fields: dict[str, Any]) -> Any:
    value: Any = fields
    for name in path.split("."):
        value = value.get(name) if value else None
    return value


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return _FORMULA_START.sub(r"\1'", harmless(value))
    # JSON has a spelling of its own for a semicolon, so these cells still parse exactly.
    return json.dumps(value).replace(";", "\\u003b")
