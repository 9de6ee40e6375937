"""A bot was added to a chat: admit it, or ask an owner."""

from gateway.model.actors import PersonActor
from gateway.model.admissions import Admission, AdmissionState
from gateway.model.chats import Chat
from gateway.model.requests import Request
from gateway.model.settings import Config
from gateway.model.tokens import REQUEST_ID_PREFIX, new_id
from gateway.ports.desk import Addition
from gateway.ports.failures import RefusedError
from gateway.rules import closures
from gateway.rules.admission import admission_request, is_named
from gateway.services import lifecycle
from gateway.services.ledger import Ledger
from gateway.store.tx import Tx

# Anyone can add a bot to a group, so anyone could otherwise fill the owners' queue.
MOST_WAITING = 100


def barring(tx: Tx, config: Config, chat: Chat) -> Admission | None:
    """The admission that keeps the bot from talking in this chat, if one does."""
    admission = tx.admissions.get(chat)
    if admission is None or admission.state is AdmissionState.ADMITTED:
        return None
    return None if is_named(config, chat.bot, tx.admissions.ids_of(chat)) else admission


def check_admitted(tx: Tx, config: Config, chat: Chat, request_id: str | None = None) -> None:
    """Only the card of its own admission may be sent to a chat that is not admitted."""
    admission = barring(tx, config, chat)
    if admission and admission.request_id != request_id:
        raise RefusedError(
            f"An owner has not admitted the bot to {Chat(chat.bot, chat.id)} "
            f"({admission.request_id}). Have one add it there, or name the chat in the config."
        )


def bot_added(ledger: Ledger, addition: Addition, adder: PersonActor | None) -> None:
    admissions, chat = ledger.tx.admissions, addition.chat
    admissions.lock(chat)
    last = admissions.get(chat)
    if last and last.update_id == addition.update_id:
        return
    # Retention may have deleted the request of an admission that was settled.
    locked = ledger.tx.requests.lock(last.request_id) if last and last.request_id else None
    asked = lifecycle.catch_up(ledger, locked) if locked else None
    waiting = asked if asked and asked.pending else None
    by_owner = adder is not None and adder.person.owner
    if by_owner or is_named(ledger.config, chat.bot, admissions.ids_of(chat)):
        admissions.save(Admission(chat, AdmissionState.ADMITTED, addition.update_id))
        if waiting:
            _withdraw(ledger, waiting, "The chat has been admitted without it.")
    elif waiting:
        admissions.save(Admission(chat, AdmissionState.WAITING, addition.update_id, waiting.id))
    else:
        _ask(ledger, addition, adder)


def _ask(ledger: Ledger, addition: Addition, adder: PersonActor | None) -> None:
    request = admission_request(
        new_id(REQUEST_ID_PREFIX),
        addition.chat,
        addition.title,
        adder.person if adder else None,
        ledger.brain.manifest,
        ledger.say,
        ledger.now,
    )
    waiting = ledger.tx.pending_counts.move(request.rules.owner, +1)
    request = lifecycle.begin(ledger, request, adder, None)
    admission = Admission(addition.chat, AdmissionState.WAITING, addition.update_id, request.id)
    ledger.tx.admissions.save(admission)
    if waiting > MOST_WAITING:
        _withdraw(ledger, request, f"{MOST_WAITING} chats are waiting for admission already.")


def _withdraw(ledger: Ledger, request: Request, reason: str) -> None:
    lifecycle.close(ledger, request, closures.by_cancelling(None, reason, ledger.now))
