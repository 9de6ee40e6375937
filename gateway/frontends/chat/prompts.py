"""The buttons that need some text: asking the presser for it, and acting on what they give.

A chat with dialogs opens one. Any other gets a prompt under the card, to which that person replies.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from gateway.core.cards.buttons import ButtonData, TextButton
from gateway.core.cards.fitting import notice
from gateway.core.cards.lines import headline
from gateway.core.context import AppContext
from gateway.core.deliveries import PostsInFlight
from gateway.core.kinds import denial_of
from gateway.core.outbox.sending import post_under_card
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.admission.service import follow_chat_move
from gateway.features.comments.logic import invites_a_secret
from gateway.features.comments.replies import takes_text_as_answer
from gateway.features.comments.service import add_comment
from gateway.flows.answer_request import apply_answer
from gateway.frontends.chat.actions import CardAction
from gateway.frontends.chat.sql import ReplyPrompt, ReplyPrompts
from gateway.model.cards import Card, Quoted, Said, Span
from gateway.model.chats import Message
from gateway.model.comments import LONGEST_COMMENT
from gateway.model.errors import CommentRefusedError, TooManyCommentsError
from gateway.model.jobs import Job, JobKind, Priority, chat_queue
from gateway.model.json_model import is_blank
from gateway.model.requests import Request, Verb
from gateway.model.responses import Response
from gateway.model.tokens import new_id
from gateway.ports.desk import Prompt, PromptField, Reaction, Shape
from gateway.ports.failures import ChatMovedError
from gateway.ports.surface import Post, Surface

TEXT_FIELD = "answer"  # the one field of a dialog that asks for text


# Asking for the text


def ask_for_text(action: CardAction, button: TextButton, surface: Surface) -> Reaction:
    if not _is_offered(action, button):
        return action.refuse("chat.unknown_button")
    action.authorize(Verb.DENY if button is TextButton.REASON else Verb.COMMENT)
    if surface.has_dialogs:
        return Reaction(prompt=_dialog(action, button))
    txn, delivery, actor = action.txn, action.delivery, action.actor
    prompt = ReplyPrompt(new_id(), delivery.id, actor.name, button)
    ReplyPrompts(txn.db).add(prompt)
    txn.enqueue(
        JobKind.PROMPT,
        delivery.id,
        chat_queue(delivery.chat),
        action.request.id,
        {"prompt": prompt.id, "user": actor.person.accounts.get(actor.surface)},
        priority=Priority.PRESSED,
    )
    return notice(txn.say("prompts.coming", button=button))


def _is_offered(action: CardAction, button: TextButton) -> bool:
    if button is TextButton.REASON:
        return denial_of(action.request) is not None
    if button is TextButton.ASK:
        return bool(action.request.payload.answers_questions)
    return not invites_a_secret(action.request)


def _dialog(action: CardAction, button: TextButton) -> Prompt:
    say = action.txn.say
    return Prompt(
        title=say("prompts.dialog_title", button=button),
        submit=say("prompts.dialog_submit", button=button),
        context=action.dialog_context(),
        fields=(
            PromptField(TEXT_FIELD, say("prompts.dialog_label", button=button), Shape.PARAGRAPH),
        ),
        data=str(ButtonData(action.delivery.id, button)),
    )


@dataclass(frozen=True, slots=True)
class _Wanted:
    request: Request
    prompt: ReplyPrompt
    user: str | None  # the id by which to mention its person
    card: Message


async def post_prompt(
    ctx: AppContext, surfaces: Mapping[str, Surface], in_flight: PostsInFlight, job: Job
) -> None:
    wanted = await ctx.read(lambda tables: _still_wanted(tables, job))
    if wanted is None or (surface := surfaces.get(wanted.card.chat.bot)) is None:
        return
    post = Post(
        wanted.card.chat,
        _prompt_card(ctx, wanted),
        job.id,
        maybe_sent=job.attempts > 1,
        under=wanted.card.id,
        wants_reply=True,
    )

    def record(txn: Transaction, message: Message) -> None:
        ReplyPrompts(txn.db).record_posted(wanted.prompt, message)

    try:
        await post_under_card(ctx, surface, in_flight, job, post, record)
    except ChatMovedError as moved:
        await follow_chat_move(ctx, wanted.card.chat, moved.new_id)


def _still_wanted(tables: Tables, job: Job) -> _Wanted | None:
    assert job.body is not None
    request = tables.requests.get(job.request_id)
    prompt = ReplyPrompts(tables.db).if_open(job.body["prompt"])
    if not (request and request.pending and prompt):
        return None
    card = tables.messages.of_delivery(prompt.card_id)[0].message
    return _Wanted(request, prompt, job.body["user"], card)


def _prompt_card(ctx: AppContext, wanted: _Wanted) -> Card:
    words = ctx.say("prompts.message", button=wanted.prompt.button)
    title = headline(wanted.request, ctx.say)
    addressed = Said((Span(wanted.prompt.person, mention=wanted.user), Span(f", {words}")))
    return Card(f"{wanted.prompt.person}, {words}", (addressed, Quoted((Span(title),))))


# Acting on the text


def take_text(action: CardAction, button: TextButton, text: str, *, in_chat: bool) -> Reaction:
    """`in_chat` says that it was typed under the card, and not into a dialog."""
    if button is TextButton.REASON:
        reaction = _deny(action, text)
    else:
        reaction = comment(action, text, for_asker=button is TextButton.ASK, in_chat=in_chat)
    if in_chat and not reaction.refused:
        ReplyPrompts(action.txn.db).close(action.delivery.id, action.actor.name)
    return reaction


def comment(action: CardAction, text: str, *, for_asker: bool, in_chat: bool) -> Reaction:
    txn, request, actor = action.txn, action.request, action.actor
    typed_under = action.delivery.id if in_chat else None
    try:
        after = add_comment(txn, request, actor, text, for_asker=for_asker, typed_under=typed_under)
    except (CommentRefusedError, TooManyCommentsError) as refusal:
        return notice(refusal.message, refused=True, private=False)
    # Someone who typed "yes" must learn that it decided nothing. Once is enough.
    if not in_chat or any(it.by == actor.name and it.typed_under for it in request.comments):
        return Reaction()
    is_question = bool(after.comments[-1].question)
    reply_answers = takes_text_as_answer(request)
    words = txn.say("comments.noted", question=is_question, reply_answers=reply_answers)
    return notice(words, private=False)


def _deny(action: CardAction, reason: str) -> Reaction:
    txn, denial = action.txn, denial_of(action.request)
    if denial is None:
        return action.refuse("chat.unknown_button")
    action.authorize(Verb.DENY)
    if is_blank(reason):
        return notice(txn.say("prompts.no_reason"), refused=True, private=False)
    if len(reason) > LONGEST_COMMENT:
        words = txn.say("prompts.reason_too_long", length=len(reason), most=LONGEST_COMMENT)
        return notice(words, refused=True, private=False)
    response = Response(action_id=denial.id, note=reason)
    return action.confirm(apply_answer(txn, action.request, action.actor, response))
