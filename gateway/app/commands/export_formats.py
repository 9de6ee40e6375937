"""The formats of `sayso export`."""

import csv
import json
import re
from collections.abc import AsyncIterable
from typing import Any, TextIO

from gateway.model.responses import Responder
from gateway.model.views import FullRow
from sayso.cli.terminal import harmless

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


async def _write_json_lines(rows: AsyncIterable[FullRow], out: TextIO) -> None:
    async for row in rows:
        # As ASCII, so that no reader finds a line break in it and no terminal a command.
        out.write(json.dumps(row.to_json(), separators=(",", ":")) + "\n")


async def _write_csv(rows: AsyncIterable[FullRow], out: TextIO) -> None:
    out.write("\N{BYTE ORDER MARK}")  # without it, Excel does not read the file as UTF-8
    table = csv.DictWriter(out, _COLUMNS)
    table.writeheader()
    async for row in rows:
        fields = row.to_json()
        values = {column: _value_at(path, fields) for column, path in _COLUMNS.items()}
        values["title"] = row.payload.headline
        values["approvedBy"] = _approvers(values)
        values["notBy"] = ", ".join(row.not_by)
        table.writerow({column: _cell(value) for column, value in values.items()})


WRITERS = {"jsonl": _write_json_lines, "csv": _write_csv}


def _approvers(values: dict[str, Any]) -> str | None:
    """`respondedBy` is only the last of several."""
    if values["verdict"] not in ("approved", "approved_part"):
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
