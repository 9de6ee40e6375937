"""Admitting a bot to a chat that it was added to, and keeping it quiet there until then.

A chat is admitted at once if an owner added the bot or the config names the chat. Otherwise an
owner is asked. A platform may also move a chat to a new id, and report that as an addition. The
chat then keeps the admission that it had, in whichever order the two updates arrive.
"""

from dataclasses import replace

from gateway.core import lifecycle, posting
from gateway.core.context import AppContext
from gateway.core.deliveries import lock_delivery, record_skipped
from gateway.core.kinds.approval import AdmissionKind
from gateway.core.logic import resolutions
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.admission.logic import admission_request, is_named_in_config
from gateway.features.admission.sql import Admission, Admissions, AdmissionState
from gateway.model.actors import PersonActor
from gateway.model.brain import Brain, Role
from gateway.model.chats import Chat, CopyState
from gateway.model.events import CLOSING_STEPS, Step
from gateway.model.jobs import NO_REQUEST, Job, JobKind, Priority, chat_queue
from gateway.model.requests import Request
from gateway.model.settings import Config
from gateway.model.tokens import REQUEST_ID_PREFIX, new_id
from gateway.ports.desk import Addition
from gateway.ports.failures import RefusedError

# Anyone can add a bot to a group, so anyone could fill the owners' queue but for this limit.
_MOST_WAITING = 100
_JOINED_BY_ITSELF = "joined"  # stored in place of an update's id


# Where a bot may talk


def check_admitted(
    tables: Tables, config: Config, chat: Chat, request_id: str | None = None
) -> None:
    """Only the card of its own admission may be sent to a chat that is not admitted."""
    admission = blocking_admission(tables, config, chat)
    if admission is None or (request_id and request_id == admission.request_id):
        return
    asked_in = f" ({admission.request_id})" if admission.request_id else ""
    raise RefusedError(
        f"An owner has not admitted the bot to {Chat(chat.bot, chat.id)}{asked_in}. "
        "Have one add it there, or name the chat in the config."
    )


def conversation_role(tables: Tables, config: Config, brain: Brain, chat: Chat) -> Role | None:
    """The role of the chat's bot, if something runs it and the chat is admitted."""
    bot = config.bot(chat.bot)
    role = brain.roles.get(bot.role or brain.manifest.chief_role) if bot else None
    if role is None or not role.can_run(config.default_run):
        return None
    return None if blocking_admission(tables, config, chat) else role


def blocking_admission(tables: Tables, config: Config, chat: Chat) -> Admission | None:
    """The admission that keeps the bot from talking in this chat, if one does."""
    admissions = Admissions(tables.db)
    admission = admissions.get(chat)
    if admission is None or admission.state is AdmissionState.ADMITTED:
        return None
    return None if is_named_in_config(config, chat.bot, admissions.ids_of(chat)) else admission


# A bot is added to a chat


def bot_added(txn: Transaction, addition: Addition, added_by: PersonActor | None) -> None:
    """Admit the chat, or ask an owner. An update that arrives twice counts once."""
    admissions, chat = Admissions(txn.db), addition.chat
    admissions.lock(chat)
    present = txn.deliveries.following_moves(chat)
    admissions.lock(present)
    last = admissions.get(chat)
    if last and last.update_id == addition.update_id:
        return
    _admit_or_ask(txn, addition, added_by, last)
    if present != chat:  # the chat has moved since, and that update arrived first
        _inherit_admission(txn, chat, present)


def ask_unless_moved(txn: Transaction, job: Job) -> None:
    """Open the request that `_ask_later` put off, unless the admission has changed since."""
    assert job.body is not None
    chat, update_id, user = Chat.parse(job.target), job.body["update"], job.body["user"]
    Admissions(txn.db).lock(chat)
    if Admissions(txn.db).get(chat) != Admission(chat, AdmissionState.WAITING, update_id):
        return
    platform = job.body["platform"]
    added_by = PersonActor(txn.config.account_holder(platform, user), platform) if user else None
    _ask(txn, Addition(update_id, user, chat, job.body["title"]), added_by)


def settle_admission(txn: Transaction, request: Request, step: Step) -> None:
    """When an admission's request closes, an approval admits the chat and all else refuses it."""
    if request.kind != AdmissionKind.name or step.type not in CLOSING_STEPS:
        return
    if request.context.gate:  # it admits tools, and not a chat
        return
    state = AdmissionState.ADMITTED if request.approved else AdmissionState.REFUSED
    Admissions(txn.db).settle(request.id, state)
    chat = Chat.parse(request.context.chat or "")
    txn.enqueue_in_chat(JobKind.ADMISSION, request, chat, str(chat), Priority.AFTER_CARDS)


def bot_joining(tables: Tables, chat: Chat) -> None:
    """Call this before the bot joins a chat by itself: the update may reach any replica first."""
    admissions = Admissions(tables.db)
    admissions.lock(chat)
    if admissions.get(chat) is None:
        admissions.save(Admission(chat, AdmissionState.ADMITTED, _JOINED_BY_ITSELF))


def bot_could_not_join(tables: Tables, chat: Chat) -> None:
    """Undo `bot_joining`."""
    admissions = Admissions(tables.db)
    admissions.lock(chat)
    last = admissions.get(chat)
    if last and last.update_id == _JOINED_BY_ITSELF:
        admissions.remove(chat)


def _admit_or_ask(
    txn: Transaction, addition: Addition, added_by: PersonActor | None, last: Admission | None
) -> None:
    admissions, chat = Admissions(txn.db), addition.chat
    is_first = last is None or last.chat != chat  # the first addition under this id
    if addition.may_be_a_move and is_first and len(admissions.ids_of(chat)) > 1:
        _keep_admission(txn, last, chat, addition.update_id)
        return
    if addition.may_be_by_nobody and _is_in_use(txn, last, chat):
        return
    waiting = _lock_pending_request(txn, last)
    by_owner = added_by is not None and added_by.person.owner
    if by_owner or is_named_in_config(txn.config, chat.bot, admissions.ids_of(chat)):
        admissions.save(Admission(chat, AdmissionState.ADMITTED, addition.update_id))
        if waiting:
            _withdraw(txn, waiting, "The chat has been admitted without it.")
    elif waiting:
        _keep_admission(txn, last, chat, addition.update_id)
    elif addition.may_be_a_move and is_first:
        _ask_later(txn, addition, added_by)
    else:
        _ask(txn, addition, added_by)


def _is_in_use(tables: Tables, last: Admission | None, chat: Chat) -> bool:
    if last:
        return last.state is AdmissionState.ADMITTED
    return Admissions(tables.db).has_had_cards(chat)


def _ask(txn: Transaction, addition: Addition, added_by: PersonActor | None) -> None:
    request = admission_request(
        new_id(REQUEST_ID_PREFIX),
        addition.chat,
        addition.title,
        added_by.person if added_by else None,
        txn.brain.manifest,
        txn.say,
        txn.now,
    )
    waiting = txn.pending_counts.move(request.rules.owner, +1)
    request = lifecycle.begin(txn, request, added_by, None)
    admission = Admission(addition.chat, AdmissionState.WAITING, addition.update_id, request.id)
    Admissions(txn.db).save(admission)
    if waiting > _MOST_WAITING:
        _withdraw(txn, request, f"{_MOST_WAITING} chats are waiting for admission already.")


def _ask_later(txn: Transaction, addition: Addition, added_by: PersonActor | None) -> None:
    """Wait for an update that says the chat only moved. Meanwhile the bot keeps quiet there."""
    chat = addition.chat
    Admissions(txn.db).save(Admission(chat, AdmissionState.WAITING, addition.update_id))
    body = {
        "update": addition.update_id,
        "title": addition.title,
        "user": addition.user,
        "platform": added_by.surface if added_by else None,
    }
    txn.enqueue(JobKind.ADMISSION, str(chat), chat_queue(chat), NO_REQUEST, body)


def _lock_pending_request(txn: Transaction, admission: Admission | None) -> Request | None:
    if admission is None or admission.request_id is None:
        return None
    # Retention may have deleted the request of an admission that was settled.
    locked = txn.requests.lock(admission.request_id)
    asked = lifecycle.apply_deadlines(txn, locked) if locked else None
    return asked if asked and asked.pending else None


def _withdraw(txn: Transaction, request: Request, reason: str) -> None:
    lifecycle.close(txn, request, resolutions.by_cancelling(None, reason, txn.now))


# A chat moves to a new id


async def follow_chat_move(ctx: AppContext, chat: Chat, new_id: str) -> None:
    """The platform has given the chat a new id. Its admission and its open cards go with it."""

    def move(txn: Transaction) -> None:
        _move_admission(txn, chat, Chat(chat.bot, new_id))
        txn.deliveries.record_move(chat, new_id)
        _post_open_cards_again(txn, chat)

    await ctx.write(move)


def _move_admission(txn: Transaction, old: Chat, new: Chat) -> None:
    """Call this before the move is recorded. A move that is known already changes nothing."""
    admissions = Admissions(txn.db)
    admissions.lock(old)
    admissions.lock(new)
    if old.id not in admissions.ids_of(new):
        _inherit_admission(txn, old, new)


def _inherit_admission(txn: Transaction, old: Chat, new: Chat) -> None:
    """What looked like an addition to `new` was only a move, so the old admission holds."""
    admissions = Admissions(txn.db)
    before, added = admissions.get(old), admissions.get(new)
    if added is None or added.chat != new:
        return
    if AdmissionState.WAITING in (added.state, before and before.state):
        waiting = _lock_pending_request(txn, added)
        _keep_admission(txn, before, new, added.update_id)
        if waiting:
            _withdraw(txn, waiting, "The bot was in this chat already, under another id.")


def _keep_admission(tables: Tables, last: Admission | None, chat: Chat, update_id: str) -> None:
    """Store the last admission under the chat's present id. A chat that had none is admitted."""
    admissions = Admissions(tables.db)
    if last is None:
        admissions.save(Admission(chat, AdmissionState.ADMITTED, update_id))
        return
    if last.request_id:
        tables.requests.lock(last.request_id)  # or an owner could answer while it is rewritten
        last = admissions.get(last.chat) or last
    # The old id keeps its row, so that a repeat of its update is recognized.
    admissions.save(replace(last, request_id=None))
    admissions.save(replace(last, chat=chat, update_id=update_id))


def _post_open_cards_again(txn: Transaction, chat: Chat) -> None:
    """Buttons may not survive a move, so every open card is posted again under the new id."""
    for found in txn.deliveries.open_in(chat):
        request, delivery = lock_delivery(txn, found)
        if posting.is_live(request, delivery):
            posting.send_to(txn, request, [delivery.destination])
        if delivery.state is CopyState.QUEUED:
            record_skipped(txn, request, delivery)
