"""What time does to sessions."""

from functools import partial

from gateway.model import clock
from gateway.services.core import Core
from gateway.services.ledger import Ledger
from gateway.services.retention import BATCH, prune_in_batches
from gateway.turns import lineup
from gateway.turns.endings import INTERRUPTED, Endings

_NO_REPLY = (
    "The role's webhook neither replied nor asked within its timeout. "
    "It must end each turn with POST /v1/turn/reply or /v1/turn/ask."
)


async def sweep_turns(core: Core, endings: Endings) -> None:
    """End the turns that nothing is left to end: a silent webhook's, or a dead gateway's."""
    while due := await core.store.peek(lambda tx: tx.sessions.due(clock.now(), BATCH)):
        for session_id in due:
            await core.transact(partial(_give_up, endings, session_id))


def _give_up(endings: Endings, session_id: str, ledger: Ledger) -> None:
    session = lineup.take(ledger, session_id)
    turn = lineup.current_turn(ledger, session)
    if turn and session.due_at and session.due_at <= ledger.now:
        endings.give_up(ledger, session, _NO_REPLY if turn.by_webhook else INTERRUPTED)


async def prune_sessions(core: Core) -> None:
    await prune_in_batches(core, lambda tx, cutoff: tx.sessions.prune(cutoff, BATCH))
