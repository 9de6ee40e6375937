"""The request that asks whether a bot may stay in a chat, and the chats that need none."""

from collections.abc import Collection
from datetime import datetime

from gateway.core.kinds.approval import DEFAULT_ACTIONS, AdmissionKind
from gateway.infra.text.escaping import quotable, shorten
from gateway.infra.text.wording import Words
from gateway.model.brain import Manifest
from gateway.model.chats import Chat
from gateway.model.clock import after
from gateway.model.payload import Payload
from gateway.model.requests import Context, Request, Rules
from gateway.model.routes import OWNERS, Stage
from gateway.model.settings import Config, Person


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
        risk=AdmissionKind.default_risk,
        human_only=True,
        owners_only=True,
        stages=(Stage(to=(OWNERS,)),),
    )
    return Request(
        id=request_id,
        kind=AdmissionKind.name,
        payload=payload,
        context=Context(asked_by=asker, blocking=False, chat=str(chat)),
        rules=rules,
        created_at=now,
        expires_at=after(now, manifest.lifetime_ms),
    )


def is_named_in_config(config: Config, bot: str, chat_ids: Collection[str]) -> bool:
    """Such a chat needs no admission. Naming one of its topics or threads admits all of it."""
    named = [*config.chats.values(), *(each.hitl_chat for each in config.bots)]
    return any(chat and chat.bot == bot and chat.id in chat_ids for chat in named)
