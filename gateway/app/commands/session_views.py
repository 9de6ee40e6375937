"""What `sayso sessions` prints."""

import argparse
from functools import partial
from textwrap import indent
from typing import Any

from gateway.core.context import AppContext
from gateway.core.sql.tables import Tables
from gateway.frontends.turns.model import Session, Turn
from gateway.frontends.turns.sql import Sessions, Turns
from gateway.model.errors import NotFoundError
from gateway.model.json_model import iso
from sayso.cli.terminal import print_result

_MOST_LISTED = 50


async def list_sessions(args: argparse.Namespace, ctx: AppContext) -> int:
    rows = await ctx.read(_newest_rows)
    lines = ("{sessionId}  {activeAt}  {role}  {origin}  {status}".format(**row) for row in rows)
    text = "\n".join(lines) or "No role has taken a turn yet."
    print_result(text, rows, as_json=args.json)
    return 0


async def show_session(args: argparse.Namespace, ctx: AppContext) -> int:
    session, turns = await ctx.read(partial(_find_session, args.id))
    whole = {**_session_row(session, turns[-1]), "turns": list(map(_turn_row, turns))}
    heading = f"{session.id}  role: {session.role}  started by: {session.owner}"
    print_result("\n\n".join([heading, *map(_turn_text, turns)]), whole, as_json=args.json)
    return 0


def _newest_rows(tables: Tables) -> list[dict[str, Any]]:
    rows = []
    for session in Sessions(tables.db).newest(_MOST_LISTED):
        if last := Turns(tables.db).at(session.id, session.turns):
            rows.append(_session_row(session, last))
    return rows


def _find_session(any_id: str, tables: Tables) -> tuple[Session, list[Turn]]:
    turns = Turns(tables.db)
    turn = turns.get(any_id) or turns.that_asked(any_id)
    session = Sessions(tables.db).get(turn.session_id if turn else any_id)
    if session is None or not session.turns:
        raise NotFoundError(f"No session has the id {any_id!r}. `sayso sessions` lists them.")
    return session, turns.of_session(session.id)


def _session_row(session: Session, last: Turn) -> dict[str, Any]:
    return {
        "sessionId": session.id,
        "role": session.role,
        "origin": session.origin,
        "activeAt": iso(session.active_at),
        "status": _status(last),
    }


def _status(turn: Turn) -> str:
    return "abandoned" if turn.asked and turn.asked.abandoned else turn.status.value


def _turn_row(turn: Turn) -> dict[str, Any]:
    return {
        "turnId": turn.id,
        "createdAt": iso(turn.created_at),
        "status": _status(turn),
        "message": turn.prompt.text,
        "said": turn.messages,
        "hitlId": turn.asked.request_id if turn.asked else None,
        "error": _error(turn) or None,
    }


def _turn_text(turn: Turn) -> str:
    parts = (
        ("> ", turn.prompt.text),
        *(("< ", text) for text in turn.messages),
        ("! ", _error(turn)),
    )
    lines = (indent(text, mark, lambda line: True) for mark, text in parts if text)
    return "\n".join([f"Turn {turn.position}  {iso(turn.created_at)}  {_status(turn)}", *lines])


def _error(turn: Turn) -> str:
    return "\n".join(filter(None, (turn.error, turn.error_output)))
