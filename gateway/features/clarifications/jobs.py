"""The job that tells a chat that the work behind a clarification was abandoned."""

import logging

from gateway.core.context import AppContext
from gateway.core.outbox.retries import error_text
from gateway.model.chats import Chat
from gateway.model.jobs import Job
from gateway.ports.failures import RefusedError
from gateway.ports.hooks import Notifier

log = logging.getLogger(__name__)


async def send_abandoned_notice(ctx: AppContext, notify: Notifier, job: Job) -> None:
    request = await ctx.read(lambda tables: tables.requests.get(job.request_id))
    if request is None:
        return
    words = ctx.say(
        "clarifications.abandoned", title=request.payload.title, status=request.status.value
    )
    try:
        await notify(Chat.parse(job.target), words, job.id)
    except RefusedError as error:
        reason = error_text(ctx, error)
        fields = {"hitlId": request.id, "chat": job.target}
        log.warning("took no notice: %s", reason, extra={"fields": fields})
