"""What `sayso sessions` prints."""

import argparse
from functools import partial
from textwrap import indent
from typing import Any

from gateway.model.errors import NotFoundError
from gateway.model.turns import Session, Turn
from gateway.model.wire import iso
from gateway.services.core import Core
from gateway.store.tx import Tx
from sayso.cli.terminal import print_result

_LISTED = 50


async def list_sessions(args: argparse.Namespace, core: Core) -> int:
    rows = await core.store.read(_latest)
    lines = ("{sessionId}  {activeAt}  {role}  {origin}  {status}".format(**row) for row in rows)
    text = "\n".join(lines) or "No role has taken a turn yet."
    print_result(text, rows, as_json=args.json)
    return 0


async def show_session(args: argparse.Namespace, core: Core) -> int:
    session, turns = await core.store.read(partial(_find, args.id))
    whole = {**_session_row(session, turns[-1]), "turns": list(map(_turn_row, turns))}
    heading = f"{session.id}  role: {session.role}  started by: {session.owner}"
    print_result("\n\n".join([heading, *map(_turn_text, turns)]), whole, as_json=args.json)
    return 0


def _latest(tx: Tx) -> list[dict[str, Any]]:
    found = ((it, tx.turns.at(it.id, it.turns)) for it in tx.sessions.newest(_LISTED))
    return [_session_row(session, last) for session, last in found if last]


def _find(any_id: str, tx: Tx) -> tuple[Session, list[Turn]]:
    turn = tx.turns.get(any_id) or tx.turns.that_asked(any_id)
    session = tx.sessions.get(turn.session_id if turn else any_id)
    if session is None or not session.turns:
        raise NotFoundError(f"No session has the id {any_id!r}. `sayso sessions` lists them.")
    return session, tx.turns.of_session(session.id)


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
        "said": turn.said,
        "hitlId": turn.asked.request_id if turn.asked else None,
        "error": _error(turn) or None,
    }


def _turn_text(turn: Turn) -> str:
    parts = (("> ", turn.prompt.text), *(("< ", text) for text in turn.said), ("! ", _error(turn)))
    lines = (indent(text, mark, lambda line: True) for mark, text in parts if text)
    return "\n".join([f"Turn {turn.position}  {iso(turn.created_at)}  {_status(turn)}", *lines])


def _error(turn: Turn) -> str:
    return "\n".join(filter(None, (turn.error, turn.error_output)))
