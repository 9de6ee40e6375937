"""Telegram's failures in the core's terms, each with what an operator can do about it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import httpx
from telegram.error import (
    BadRequest,
    ChatMigrated,
    Conflict,
    Forbidden,
    InvalidToken,
    RetryAfter,
    TelegramError,
)

from gateway.infra.text.redaction import LOG_SECRETS
from gateway.ports.failures import (
    ChatMovedError,
    DeliveryError,
    NotNowError,
    RefusedError,
    UnansweredError,
)

# Refusals that are about the chat or the message, by a lower-case part of their description.
ADVICE = {
    "can't initiate conversation": "The person must open this bot and press Start.",
    "peer_id_invalid": "Check the id. A person must open this bot and press Start.",
    "chat not found": "Check the id. The bot must be in the group, or be started by the person.",
    "blocked by the user": "The person must unblock the bot.",
    "bot was kicked": "Add the bot to the chat again.",
    "bot is not a member": "Add the bot to the chat.",
    "rights": "Allow the bot to send messages and files there.",
    "message thread not found": "Check the topic's id: send /id in the topic.",
    "topic_closed": "Reopen the topic.",
    "message to edit not found": "Someone deleted the card.",
    "message can't be edited": "The card stays as it is.",
    "message can't be deleted": "Make the bot an admin of the group that may delete messages.",
    "bad webhook": "server.publicUrl must be public HTTPS, on port 443, 80, 88 or 8443.",
}
FREE_THE_BOT = "Give Sayso a bot of its own or, if nothing uses that webhook, call deleteWebhook."
NO_ANSWER = (
    "Telegram did not answer in time, and may have posted the message all the same. "
    "The next try waits longer, so that duplicates stay few."
)
COMPETING_POLLER = (
    "Another program is polling with this bot's token, and takes some of its presses. "
    "Stop that program, or give Sayso a bot of its own."
)


class BadContentError(RefusedError):
    """Nothing is known to be wrong with the chat, so what was sent is presumed at fault."""


class UnknownUserError(BadContentError):
    """The message mentions someone whom the bot has never met."""


class UnchangedError(RefusedError):
    """The message already shows what the edit asked for."""


class BadTokenError(DeliveryError):
    """Not a refusal: cards wait for the token to be mended."""


class WebhookSetError(DeliveryError):
    """The bot cannot poll, because it has a webhook."""


class CompetingPollerError(DeliveryError):
    """Another program is taking this bot's updates."""


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except TelegramError as error:
        raise _translate(error) from None  # the original may quote the token


@contextmanager
def translated_post() -> Iterator[None]:
    """For a call that adds a message to a chat each time that it is made."""
    with translated():
        try:
            yield
        except TelegramError as error:
            if isinstance(error.__cause__, httpx.ReadTimeout) or "Gateway Timeout" in error.message:
                raise UnansweredError(NO_ANSWER) from None
            raise


def _translate(error: TelegramError) -> DeliveryError:
    description = LOG_SECRETS.redact(error.message)[:300]
    match error:
        case ChatMigrated():
            return ChatMovedError(str(error.new_chat_id))
        case RetryAfter():
            wait = error.retry_after
            seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
            return NotNowError(f"Telegram's flood limit asks for a wait of {seconds:g} s.", seconds)
        case InvalidToken():
            return BadTokenError(
                "Telegram rejects this bot's token. Copy it again from @BotFather into the "
                "bot's `token`, check `apiUrl` if you set it, and restart."
            )
        case Conflict() if "webhook" in description.lower():
            return WebhookSetError("This bot has a webhook, so it cannot poll.")
        case Conflict():
            return CompetingPollerError(COMPETING_POLLER)
        case BadRequest() | Forbidden():
            return _refusal(error, description)
        case _:
            return DeliveryError(f"Telegram is unreachable or failing: {description}")


def _refusal(error: TelegramError, description: str) -> RefusedError:
    refused = f"Telegram refused: {description}."
    if "message is not modified" in description.lower():
        return UnchangedError(refused)
    if "user not found" in description.lower():
        return UnknownUserError(refused)
    for symptom, advice in ADVICE.items():
        if symptom in description.lower():
            return RefusedError(f"{refused} {advice}")
    return BadContentError(refused) if isinstance(error, BadRequest) else RefusedError(refused)
