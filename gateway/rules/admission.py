"""The request that asks whether a bot may stay in a chat, and the chats that need none."""

from collections.abc import Collection
from datetime import datetime

from gateway.kinds.admission import Admission
from gateway.kinds.approval import DEFAULT_ACTIONS
from gateway.model.brain import Manifest
from gateway.model.chats import Chat
from gateway.model.clock import after
from gateway.model.payload import Payload
from gateway.model.requests import Context, Request, Rules
from gateway.model.routes import OWNERS, Stage
from gateway.model.settings import Config, Person
from gateway.text.visible import quotable, shorten
from gateway.text.wording import Words


def is_named(config: Config, bot: str, chat_ids: Collection[str]) -> bool:
    """Naming one topic or thread of a chat admits all of it."""
    named = [*config.chats.values(), *(each.hitl_chat for each in config.bots)]
    return any(chat and chat.bot == bot and chat.id in chat_ids for chat in named)


def admission_request(
    request_id: str,
    chat: Chat,
    chat_title: str | None,
    added_by: Person | None,
    manifest: Manifest,
    say: Words,
    now: datetime,
) -> Request:
    asker = f"bot:{chat.bot}"
    message = say(
        "grants.admission_message",
        person=added_by.name if added_by else None,
        chat=str(chat),
        title=shorten(quotable(chat_title or ""), 100),
    )
    payload = Payload.model_construct(
        title=say("grants.admission_title", bot=chat.bot),
        message=message,
        actions=DEFAULT_ACTIONS,
        allow_reply=False,
    )
    rules = Rules(
        owner=asker,
        credential=asker,
        risk=Admission.default_risk,
        human_only=True,
        owners_only=True,
        stages=(Stage(to=(OWNERS,)),),
    )
    return Request(
        id=request_id,
        kind=Admission.name,
        payload=payload,
        context=Context(asked_by=asker, blocking=False, chat=str(chat)),
        rules=rules,
        created_at=now,
        expires_at=after(now, manifest.lifetime_ms),
    )
