"""A session that waits is only rows, and they last as long as it does."""

import asyncio
import threading
from dataclasses import replace

from gateway.model.actors import AgentActor
from gateway.model.turns import Prompt, TurnStatus
from gateway.services.asking import Asking, open_request
from gateway.turns import lineup
from gateway.turns.chores import prune_sessions
from gateway.turns.endings import Endings
from gateway.turns.questions import TurnAsk, as_ask
from tests.support.processes import children
from tests.support.turns import (
    add_role,
    asks,
    begin,
    ended,
    following,
    new_session,
    question_of,
    turns_of,
)
from tests.support.waiting import until

SCRIPT = f'[ "$(cat)" = Go. ] || exec echo Done.; {asks("confirm", "Sure?")}'
YES = {"answers": [{"selected": ["yes"]}]}


def session_that_asked(core, ledger):
    """All that a turn that asks does to the database, without the cost of its process."""
    session, turn = lineup.add_turn(ledger, new_session(ledger, "clerk"), Prompt(text="Go."))
    session = lineup.save_session(ledger, session, current=turn.id)
    agent = ledger.tx.agents.get(session.agent_id)
    actor = AgentActor(agent, core.brain().roles["clerk"], core.config.key("ci"))
    ask = as_ask(TurnAsk(kind="confirm", prompt="Sure?"), core.say)
    request = open_request(ledger, Asking(core).prepare(actor, agent, ask), actor, None).request
    turn = Endings({}).ask(ledger, session, turn, request, "confirm")
    Endings({}).release(ledger, session.id, turn.id)
    return turn


async def test_a_thousand_waiting_sessions_hold_no_process_task_or_job(new_gateway):
    gateway = new_gateway()
    add_role(gateway, "clerk", SCRIPT)
    await gateway.start()
    core, processes, tasks = gateway.core, children(), len(asyncio.all_tasks())

    turns = [await ended(gateway, await begin(gateway, "clerk")) for _ in range(3)]
    turns += await core.transact(lambda it: [session_that_asked(core, it) for _ in range(997)])

    assert {turn.status for turn in turns} == {TurnStatus.INPUT_REQUIRED}
    await until(lambda: children() <= processes, "every command to be gone")
    await until(lambda: len(asyncio.all_tasks()) <= tasks, "every task to be gone")
    assert not [it for it in threading.enumerate() if it.name.startswith("command")]
    sessions = await core.store.read(lambda tx: tx.sessions.newest(2000))
    assert [(it.current, it.due_at) for it in sessions] == [(None, None)] * 1000
    await gateway.answer(question_of(turns[500]), YES)
    assert (await following(gateway, turns[500])).output == "Done."


async def test_retention_forgets_idle_sessions_and_keeps_those_that_wait(new_gateway):
    gateway = new_gateway()
    add_role(gateway, "clerk", SCRIPT)
    await gateway.start()
    waiting = await ended(gateway, await begin(gateway, "clerk"))
    idle = await ended(gateway, await begin(gateway, "clerk", "Hello."))

    async def prune(days):
        config = replace(gateway.core.config, retention_days=days)
        await prune_sessions(replace(gateway.core, config=config))
        return [bool(await turns_of(gateway, turn)) for turn in (waiting, idle)]

    assert await prune(days=1) == [True, True]
    assert await prune(days=-1) == [True, False]
