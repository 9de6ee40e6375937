"""Requests as a table that fits the terminal."""

from collections.abc import Sequence
from datetime import UTC, datetime

import humanize

from sayso.cli.terminal import literal, one_line, shorten, width_of
from sayso.results import Request
from sayso.results.parts import as_name, named_values

GAP = "  "
NARROWEST_TITLE = 24
WIDEST_ASKER = 20
LONGEST_DETAIL = 1000  # the gateway approves nothing longer in bulk
FIRST_TO_GO = ("RISK", "ASKED BY", "KIND", "AGE")
DETAIL = "↳"  # starts each further line of a row, so that no text there can pass for an id
USUAL_BUTTONS = [("Approve", "success"), ("Deny", "danger")]
STATUS_BY_RESPONDER = {
    "remembered": "remembered",
    "allowance": "allowance",
    "best_judgment": "best-judgment",
}


def draw(requests: Sequence[Request], width: int | None) -> str:
    """Titles are shortened and lesser columns dropped to fit `width`.

    An id is always whole, and so is a row that `sayso bulk` could approve.
    """
    rows = [_cells(request) for request in requests]
    rows.insert(0, {heading: heading for heading in rows[0]})
    widths = {heading: max(width_of(row[heading]) for row in rows) for heading in rows[0]}
    title_width = widths.pop("TITLE")
    if width is not None:
        for heading in FIRST_TO_GO:
            if _room_left(widths, width) < min(title_width, NARROWEST_TITLE):
                del widths[heading]
        title_width = max(_room_left(widths, width), 1)
    # A program that reads this gets one line for each request.
    before_a_detail = f"{GAP}{DETAIL} " if width is None else f"\n{GAP}{DETAIL} "
    lines = []
    for row, request in zip(rows, [None, *requests], strict=True):
        padded = [row[name] + " " * (size - width_of(row[name])) for name, size in widths.items()]
        is_whole = request is not None and request.raw["bulkable"]
        title = row["TITLE"] if is_whole else shorten(row["TITLE"], title_width)
        details = [] if request is None else _details(request)
        lines.append(before_a_detail.join([GAP.join([*padded, title]), *details]))
    return "\n".join(lines)


def _details(request: Request) -> list[str]:
    """What a title need not say, or may have wrong."""
    details = []
    if call := request.call:
        details.append(f"{as_name(call['name'])}({named_values(call['arguments'])})")
    if request.edited:
        details.append(str(request.edited))
    elif request.pending and (operation := request.payload.get("operation")):
        details.append(operation)
    if request.pending and (terms := request.raw.get("grantTerms")):
        details.append(f"Grants {', '.join(request.payload['capabilities'])} to {terms['scope']}")
    if request.pending and request.not_by:
        details.append(f"Not to be decided by {', '.join(request.not_by)}")
    if request.raw["bulkable"]:
        buttons = [(it["label"], it.get("style")) for it in request.payload["actions"]]
        if buttons[:2] != USUAL_BUTTONS:
            details.append(f"Buttons: {', '.join(label for label, _ in buttons)}")
    elif "approve" in request.allows:
        details.append("Open it to approve it.")
    return [literal(_at_most(it)).replace("\n", " ↵ ").replace("\t", "\\t") for it in details]


def _at_most(detail: str) -> str:
    left_out = len(detail) - LONGEST_DETAIL
    return f"{detail[:LONGEST_DETAIL]}… ({left_out:,} more characters)" if left_out > 0 else detail


def _room_left(widths: dict[str, int], width: int) -> int:
    return width - sum(size + len(GAP) for size in widths.values())


def _cells(request: Request) -> dict[str, str]:
    asker = request.context.get("agentName") or request.context.get("askedBy", "")
    return {
        "ID": one_line(request.hitl_id),
        "STATUS": _status(request),
        "KIND": request.kind,
        "RISK": request.risk,
        "AGE": humanize.naturaldelta(datetime.now(UTC) - request.created_at, months=False),
        "ASKED BY": shorten(one_line(asker), WIDEST_ASKER),
        "TITLE": one_line(request.title),
    }


def _status(request: Request) -> str:
    if request.outcome is None or request.status != "answered":
        return request.status
    unweighed = STATUS_BY_RESPONDER.get(request.outcome.responder or "")
    return request.lapsed or unweighed or request.outcome.verdict
