"""One caller at a gate: which tools it is shown, and what comes of calling one."""

import logging
from contextlib import suppress

from gateway.core.http.bodies import check_nesting
from gateway.core.http.replies import FAILED
from gateway.frontends.gates import results
from gateway.frontends.gates.caller import Caller
from gateway.frontends.gates.holding import hold
from gateway.frontends.gates.model import Json, NoAnswerError, NotCalledError, PinState, tool_error
from gateway.model.errors import (
    ForbiddenError,
    NotFoundError,
    SaysoError,
    UnauthorizedError,
    UnavailableError,
)
from gateway.model.payload import Call

log = logging.getLogger(__name__)

# Clients give a server 30 s or less to come up.
_FIRST_LISTING_SECONDS = 25
_LISTING_SECONDS = 3


async def list_tools(caller: Caller) -> list[Json]:
    """While the server is away they are those that it last had, as clients seldom ask twice."""
    upstream = caller.upstream()
    if upstream.tools is None:
        await upstream.look(_FIRST_LISTING_SECONDS)
    else:
        with suppress(NotCalledError):
            await upstream.look(_LISTING_SECONDS)
    return [tool.listed for tool in upstream.shown(PinState.PINNED).values()]


async def call_tool(caller: Caller, name: str, arguments: Json) -> Json:
    """The tool's result, or a tool error that the model can read and act on."""
    say = caller.ctx.say
    try:
        check_nesting(arguments, "arguments", depth=2)
        gate = caller.upstream().gate
        if gate.hides(name):
            raise caller.no_such_tool(name)
        if gate.passes(name):
            return await _pass(caller, Call.model_construct(name=name, arguments=arguments))
        return await hold(caller, name, arguments)
    except UnavailableError:
        return tool_error(say("gates.database_unavailable"))
    except (UnauthorizedError, ForbiddenError, NotFoundError) as error:
        return tool_error(error.message)  # it may have lost its rights while its tool ran
    except SaysoError as error:
        return tool_error(say("gates.not_called", why=error.message))
    except Exception:
        log.exception("A call at the gate %s failed.", caller.gate_name)
        return tool_error(FAILED)


async def _pass(caller: Caller, call: Call) -> Json:
    upstream, _ = await caller.usable(call.name)
    if not caller.is_waiting:
        raise NotCalledError(caller.ctx.say("gates.send_again"))
    caller.ctx.metrics.count_gate_call(caller.gate_name, is_held=False)
    try:
        return await upstream.call(call)
    except NoAnswerError as error:
        return results.unknown(str(error), caller.ctx.say)
