"""Comments in a chat: which copies of a card get them, and the messages that show one."""

from collections.abc import Callable

from gateway.core.cards.fitting import split_text
from gateway.core.cards.lines import headline
from gateway.core.logic.views import sees_input_used
from gateway.infra.text.escaping import prose, quotable, shorten
from gateway.infra.text.markdown import markdown_spans
from gateway.infra.text.wording import Words
from gateway.model.cards import Aside, Card, Quoted, Said, Span
from gateway.model.chats import CardDelivery, CopyState
from gateway.model.comments import Comment
from gateway.model.requests import Request
from gateway.model.settings import Config

# A comment is cut into the same parts whatever the lines round it say at the time.
_ROOM_FOR_OUR_LINES = (Said.bold("x" * 200), Aside("x" * 600))


def shows_comments(request: Request, delivery: CardDelivery, config: Config) -> bool:
    is_whole = not (delivery.withdrawn or delivery.destination.waits_for)
    if delivery.state is not CopyState.POSTED or not is_whole:
        return False
    if request.payload.intent is None:
        return True
    # As with what is entered for a clarification. A DM is addressed by its person's user id.
    bot = config.bot(delivery.chat.bot)
    reader = config.account_holder(bot.platform, delivery.chat.id) if bot else None
    return reader is not None and sees_input_used(request, reader)


def comment_parts(request: Request, comment: Comment, fits: Callable[[Card], bool]) -> list[Quoted]:
    """The whole text, in as many quotes as it takes messages."""

    def has_room_for(quote: Quoted) -> bool:
        return fits(Card("", (*_ROOM_FOR_OUR_LINES, quote)))

    if comment.from_asker and request.payload.parse_mode == "markdown":
        styled = Quoted(markdown_spans(comment.text))
        if styled.spans and has_room_for(styled):
            return [styled]
    text = prose(comment.text).strip("\n")
    pieces = split_text(text, lambda piece: has_room_for(Quoted((Span(piece),))))
    return [Quoted((Span(piece.rstrip("\n")),)) for piece in pieces if piece.strip()]


def comment_heading(comment: Comment, part: int, parts: int, say: Words) -> str:
    return say(
        "comments.heading",
        by=shorten(quotable(comment.name or comment.by.removeprefix("key:")), 60),
        is_machine=bool(comment.name) or comment.by.startswith("key:"),
        from_asker=bool(comment.from_asker),
        question=bool(comment.question),
        part=part + 1,
        parts=parts,
    )


def comment_card(
    request: Request, heading: str, quote: Quoted, say: Words, *, reply_answers: bool
) -> Card:
    """It has no buttons, so it needs no editing when the request closes."""
    title = quotable(headline(request, say))
    footer = say(
        "comments.footer",
        title=title,
        reply_answers=reply_answers,
        can_ask=bool(request.payload.answers_questions),
    )
    return Card(f"{heading} {title}", (Said.bold(heading), quote, Aside(footer)))
