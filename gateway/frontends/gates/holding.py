"""The life of a held call, as one try at it sees it. Any replica can serve the next try.

1. The try joins the request of the same call by the same credential, or else opens one.
2. It waits for people. If its time runs out, the model is told to send the call again.
3. Once that is approved, a try that is still waiting claims it, and its replica calls the tool.
   The claim is stored first, so no crash can lead to a second run: only to an unknown outcome.
4. The outcome is stored, and is kept until a try has been sent it. The same call is then a new one.
"""

import asyncio
import json
from contextlib import suppress
from functools import partial

from gateway.core.http.bodies import validated
from gateway.core.signals import CONFIG, request_topic
from gateway.core.transaction import Transaction
from gateway.features.comments.logic import open_questions
from gateway.features.comments.model import NewComment
from gateway.features.comments.service import comment_on_request
from gateway.frontends.gates import results, service
from gateway.frontends.gates.caller import Caller
from gateway.frontends.gates.logic import Standing, is_over
from gateway.frontends.gates.model import CallState, Json, NoAnswerError, NotCalledError, tool_error
from gateway.frontends.gates.service import Ending, Stored
from gateway.frontends.gates.sql import HeldCalls
from gateway.frontends.gates.upstream import Upstream
from gateway.infra.forms.fields import canonical
from gateway.infra.text.escaping import shorten
from gateway.model import clock
from gateway.model.errors import (
    InvalidInputError,
    NotPendingError,
    SecretUnreadableError,
    TooManyCommentsError,
)
from gateway.model.payload import Call

# No signal says that a replica has died, so a try that waits on another one looks this often.
_SECONDS_BETWEEN_LOOKS = 1
_LONGEST_SUMMARY = 500
_LARGEST_KEPT_RESULT = 16_000_000


async def hold(caller: Caller, name: str, sent: Json) -> Json:
    arguments = {key: value for key, value in sent.items() if key != results.REPLY}
    call = validated(Call, {"name": name, "arguments": arguments}, InvalidInputError)
    this_try = _Try(caller, call)
    request_id = await this_try.join()
    if reply := sent.get(results.REPLY):
        await this_try.pass_on_reply(request_id, reply)
    return await this_try.follow(request_id)


class _Try:
    def __init__(self, caller: Caller, call: Call) -> None:
        self._caller, self._call = caller, call
        self._ctx, self._gates = caller.ctx, caller.gates
        self._redactor = self._ctx.redactor_for(caller.asker())
        whole_call = canonical([caller.asker().name, caller.gate_name, call.name, call.arguments])
        self._digest = self._ctx.cipher.digest("gate call", whole_call)

    async def join(self) -> str:
        """The id of the call's request. Joining needs no server, so an outcome outlasts that."""
        last = await self._find_once_sent()
        if last and not is_over(last.held, last.request, clock.now()):
            return last.request.id
        caller = self._caller
        upstream, tool = await caller.usable(self._call.name)
        ctx, asker, call = self._ctx, caller.asker(), self._call
        run = ctx.heavy.runner_for(call, asker)
        new = await run(lambda: service.prepare_call(ctx, asker, upstream.gate, tool, call, last))
        request_id = await self._ctx.write(
            lambda txn: service.open_call(txn, self._digest, new, last)
        )
        if request_id == new.request.id:
            self._ctx.metrics.count_gate_call(caller.gate_name, is_held=True)
        return request_id

    async def pass_on_reply(self, request_id: str, text: object) -> None:
        """A model may leave its reply in each later try, which must not repeat it."""
        reply = validated(NewComment, {"text": text}, InvalidInputError)
        stored, asker = await self._read(request_id), self._caller.asker()
        comments = stored.request.comments
        said = [comment.text for comment in comments if comment.from_asker]
        is_new = self._redactor.text(reply.text) not in said
        if stored.request.pending and (
            is_new or open_questions(comments[: stored.held.comments_told])
        ):
            with suppress(NotPendingError, TooManyCommentsError):
                await comment_on_request(self._ctx, asker, request_id, reply)

    async def follow(self, request_id: str) -> Json:
        with self._ctx.signals.watching(request_topic(request_id), CONFIG) as changed:
            is_last_look = False
            while True:
                stored = await self._read(request_id)
                self._caller.upstream()
                if not self._caller.is_waiting:
                    return self._not_finished(stored)
                if stored.standing is Standing.SETTLED:
                    return await self._hand_over(stored)
                if stored.standing is Standing.UNDECIDED and _has_news(stored):
                    return await self._tell_comments(stored)
                if await self._move_on(stored):
                    continue
                if is_last_look:
                    return self._not_finished(stored)
                is_last_look = not await self._wait(changed, stored)

    async def _find_once_sent(self) -> Stored | None:
        """While an outcome is on its way, it is not known yet whether this try is a new call."""
        find = partial(service.find_call, digest=self._digest)
        last = await self._ctx.read(find)
        if last is None or last.held.state is not CallState.SENDING:
            return last
        with self._ctx.signals.watching(request_topic(last.request.id)) as changed:
            while (last := await self._ctx.read(find)) and last.held.state is CallState.SENDING:
                if self._gates.is_abandoned(last.held):
                    break
                if not await self._wait(changed, last):
                    raise NotCalledError(self._ctx.say("gates.send_again"))
        return last

    async def _read(self, request_id: str) -> Stored:
        return await self._ctx.read(partial(service.read_call, request_id=request_id))

    async def _wait(self, changed: asyncio.Event, stored: Stored) -> bool:
        """False once this try's time is up."""
        signals, seconds = self._ctx.signals, self._caller.seconds_left
        if stored.held.replica is not None:
            seconds = min(seconds, _SECONDS_BETWEEN_LOOKS)
        await signals.wait(changed, seconds)
        return self._caller.seconds_left > 0 and not signals.closing

    async def _move_on(self, stored: Stored) -> bool:
        """Take the call's next step, if that is this try's to take."""
        if stored.standing is Standing.RUNNING and self._gates.is_abandoned(stored.held):
            await self._gates.give_up_on(stored.held)
            return True
        if stored.standing is not Standing.APPROVED or self._ctx.signals.draining:
            return False
        # An approval is not spent on a server that is away, or on a tool that has changed.
        upstream, _ = await self._caller.usable(self._call.name, afresh=True)
        await asyncio.shield(self._gates.carry_through(self._claim(stored.request.id, upstream)))
        return True

    async def _claim(self, request_id: str, upstream: Upstream) -> None:
        asker, me = self._caller.asker(), self._ctx.store.replicas.me

        def claim(txn: Transaction) -> Call | None:
            if not self._caller.is_waiting:
                return None
            return service.claim_call(txn, request_id, asker, self._call, upstream.gate, me)

        if approved := await self._ctx.write(claim):
            self._gates.carry_through(self._run(request_id, upstream, approved))

    async def _run(self, request_id: str, upstream: Upstream, approved: Call) -> None:
        try:
            ending = self._ending_with(await upstream.call(approved))
        except NotCalledError as error:
            ending = self._ending_with(
                tool_error(self._ctx.say("gates.not_called", why=error.message))
            )
        except NoAnswerError as error:
            ending = Ending(None, str(error))
        await self._gates.store(lambda txn: service.end_call(txn, request_id, ending))

    def _ending_with(self, result: Json) -> Ending:
        """What a tool returns is not for everyone who can see the card. Why it failed is."""
        if (size := len(json.dumps(result))) > _LARGEST_KEPT_RESULT:
            note = self._ctx.say("gates.too_large", size=size, most=_LARGEST_KEPT_RESULT)
            result = {**tool_error(note), "isError": bool(result.get("isError"))}
        if not result.get("isError"):
            return Ending(result, None)
        said = "\n".join(block.get("text", "") for block in result["content"]).strip()
        return Ending(result, shorten(self._redactor.text(said), _LONGEST_SUMMARY) or None)

    async def _hand_over(self, stored: Stored) -> Json:
        request_id, gates = stored.request.id, self._gates
        outcome = await self._outcome_of(stored)
        me = self._ctx.store.replicas.me
        begun = gates.carry_through(
            self._ctx.write(lambda txn: service.begin_sending(txn, request_id, me))
        )

        async def end(has_arrived: bool) -> None:
            await asyncio.wait([begun])
            has_arrived = has_arrived and begun.exception() is None
            await gates.store(lambda txn: service.end_sending(txn, request_id, has_arrived))

        self._caller.on_end = lambda was_answered: gates.carry_through(end(was_answered))
        await asyncio.shield(begun)
        return outcome

    async def _outcome_of(self, stored: Stored) -> Json:
        ctx, request = self._ctx, stored.request
        ended = request.follow_up.result
        if request.claim and request.claim.restored:
            return results.unknown(ctx.say("gates.restored"), ctx.say)
        if ended is None:
            return results.not_approved(request, ctx.say)
        kept = await ctx.read(lambda tables: HeldCalls(tables.db).result(request.id))
        if kept is None:
            return results.unknown(ended.summary, ctx.say)
        try:
            result = json.loads(ctx.cipher.decrypt(kept))
        except SecretUnreadableError:
            return tool_error(ctx.say("gates.unreadable", ok=ended.ok))
        return results.with_what_it_must_know(result, request, clock.now(), ctx.say)

    async def _tell_comments(self, stored: Stored) -> Json:
        request = stored.request
        count = len(request.comments)
        await self._ctx.write(lambda txn: service.note_comments_told(txn, request.id, count))
        return results.undecided(request, self._ctx.say)

    def _not_finished(self, stored: Stored) -> Json:
        request, say = stored.request, self._ctx.say
        if stored.standing is Standing.UNDECIDED:
            return results.undecided(request, say)
        if stored.standing is Standing.APPROVED:
            return tool_error(say("gates.approved_not_run", id=request.id))
        if stored.standing is Standing.RUNNING:
            return tool_error(say("gates.started", id=request.id))
        return tool_error(say("gates.settled", id=request.id))


def _has_news(stored: Stored) -> bool:
    unheard = stored.request.comments[stored.held.comments_told :]
    return any(not comment.from_asker for comment in unheard)
