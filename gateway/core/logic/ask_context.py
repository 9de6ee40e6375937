"""The chat, addressee, session and run of a new request or agent, as sent or as inherited."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from gateway.core.logic.access import Refusal
from gateway.model.actors import Agent, Asker, NewAgent, reaches_session, session_globs
from gateway.model.asks import Ask
from gateway.model.errors import ForbiddenError, InvalidInputError
from gateway.model.settings import Config

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class AskContext:
    chat: str | None = None
    addressee: str | None = None
    business: bool = False
    session_id: str | None = None
    run_id: str | None = None
    started_by: tuple[str, ...] = ()


def resolve_ask_context(
    sent: Ask | NewAgent, above: Agent | None, asker: Asker, config: Config
) -> AskContext:
    inherited = above or AskContext()
    chat = _resolved(config.resolve_chat, sent.chat, "chat")
    addressee = _resolved(config.resolve_person, sent.addressee, "addressee")
    session_id = sent.session_id or inherited.session_id
    check_session(asker, session_id)
    return AskContext(
        chat=str(chat) if chat else inherited.chat,
        addressee=addressee.name if addressee else inherited.addressee,
        business=sent.business or inherited.business,
        session_id=session_id,
        run_id=sent.run_id or inherited.run_id,
        started_by=(*inherited.started_by, *_started_by(sent.started_by, config)),
    )


def check_session(asker: Asker, session_id: str | None) -> None:
    if not reaches_session(asker, session_id):
        globs = ", ".join(session_globs(asker) or ())
        message = f"This key is limited to the sessions {globs}. Give a sessionId that matches."
        raise ForbiddenError(message, Refusal.SCOPE)


def _started_by(name: str | None, config: Config) -> tuple[str, ...]:
    if name is None:
        return ()
    key = config.key(name.removeprefix("key:"))
    if key is None or key.supervisor is None:
        message = "startedBy must name a supervisor key of the config."
        raise InvalidInputError(message, param="startedBy")
    return (key.name,)


def _resolved(resolve: Callable[[str], _T], reference: str | None, param: str) -> _T | None:
    if reference is None:
        return None
    try:
        return resolve(reference)
    except ValueError as error:
        raise InvalidInputError(str(error), param=param) from None
