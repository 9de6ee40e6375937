"""A session that waits is only rows, and they last as long as it does."""

import asyncio
import threading
from dataclasses import replace

from gateway.core.live_config import LiveConfig
from gateway.features.agents.sql import Agents
from gateway.flows.open_request import store_request
from gateway.flows.prepare_request import prepare_request
from gateway.frontends.turns import turn_queue
from gateway.frontends.turns.jobs import prune_sessions
from gateway.frontends.turns.lifecycle import TurnLifecycle
from gateway.frontends.turns.model import Prompt, TurnStatus
from gateway.frontends.turns.service import TurnAsk, as_ask
from gateway.frontends.turns.sql import Sessions
from gateway.model.actors import AgentActor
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


def session_that_asked(ctx, txn):
    """All that a turn that asks does to the database, without the cost of its process."""
    session, turn = turn_queue.add_turn(txn, new_session(txn, "clerk"), Prompt(text="Go."))
    session = turn_queue.save_session(txn, session, current=turn.id)
    agent = Agents(txn.db).get(session.agent_id)
    actor = AgentActor(agent, ctx.brain().roles["clerk"], ctx.config.key("ci"))
    ask = as_ask(TurnAsk(kind="confirm", prompt="Sure?"), ctx.say)
    request = store_request(txn, prepare_request(ctx, actor, agent, ask), actor, None, None).request
    turn = TurnLifecycle({}).end_with_question(txn, session, turn, request, "confirm")
    TurnLifecycle({}).release(txn, session.id, turn.id)
    return turn


async def test_a_thousand_waiting_sessions_hold_no_process_task_or_job(new_gateway):
    gateway = new_gateway()
    add_role(gateway, "clerk", SCRIPT)
    await gateway.start()
    ctx, processes, tasks = gateway.ctx, children(), len(asyncio.all_tasks())

    turns = [await ended(gateway, await begin(gateway, "clerk")) for _ in range(3)]
    turns += await ctx.write(lambda it: [session_that_asked(ctx, it) for _ in range(997)])

    assert {turn.status for turn in turns} == {TurnStatus.INPUT_REQUIRED}
    await until(lambda: children() <= processes, "every command to be gone")
    await until(lambda: len(asyncio.all_tasks()) <= tasks, "every task to be gone")
    assert not [it for it in threading.enumerate() if it.name.startswith("command")]
    sessions = await ctx.read(lambda tables: Sessions(tables.db).newest(2000))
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
        config = replace(gateway.ctx.config, retention_days=days)
        await prune_sessions(replace(gateway.ctx, live_config=LiveConfig(config)))
        return [bool(await turns_of(gateway, turn)) for turn in (waiting, idle)]

    assert await prune(days=1) == [True, True]
    assert await prune(days=-1) == [True, False]
