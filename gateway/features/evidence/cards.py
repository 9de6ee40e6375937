"""A card's lines about its links, its files, and the texts that it shows only in part."""

from collections.abc import Iterator, Sequence

import humanize

from gateway.features.evidence.model import WholeText
from gateway.infra.text.escaping import exact, one_line
from gateway.infra.text.urls import as_followed
from gateway.infra.text.wording import Words
from gateway.model.asks import Link
from gateway.model.attachments import Attachment
from gateway.model.cards import Aside, Block, Quoted, Said, Source, Span, text_of
from gateway.model.chats import CardDelivery, FileState
from gateway.model.requests import Request
from gateway.model.settings import Server

_LONGEST_FILENAME = 60


def link_blocks(links: Sequence[Link], say: Words) -> Iterator[Block]:
    if links:
        spans = tuple(span for link in links for span in (Span("\n"), *_link_spans(link)))[1:]
        yield Aside(say("evidence.links"))
        yield Quoted(spans, Source("links", text_of(Quoted(spans))))


def _link_spans(link: Link) -> Iterator[Span]:
    name = f"{link.type} {link.id}"
    yield Span(f"• {one_line(f'{name}: {link.title}' if link.title else name)}")
    if link.url:
        target = as_followed(link.url)
        yield Span("\n")
        yield Span(target, link=True) if target else Span(exact(link.url), code=True)


def inbox_link_blocks(request: Request, server: Server, say: Words) -> Iterator[Block]:
    if server.public_url:
        page = Span(f"{server.url}/requests/{request.id}", link=True)
        yield Said((Span(f"{say('evidence.in_the_inbox')} "), page))


def attachment_blocks(request: Request, delivery: CardDelivery, say: Words) -> Iterator[Block]:
    """The request's files by number, and which of them this chat has not been sent."""
    attachments = request.payload.attachments or ()
    if not attachments:
        return
    spans: list[Span] = []
    missing = []
    for number, attachment in enumerate(attachments, 1):
        sent = delivery.file(attachment.attachment_id)
        spans += [Span(f"\n{number}. " if spans else "1. "), *_file_spans(attachment, say)]
        if sent.link:
            spans += [Span("\n"), Span(sent.link, link=True)]
        if sent.state is FileState.FAILED:
            missing.append(number)
    yield Aside(say("evidence.files"))
    yield Quoted(tuple(spans))
    if missing:
        yield Said.bold(say("evidence.not_sent", numbers=missing))


def _file_spans(attachment: Attachment, say: Words) -> tuple[Span, Span]:
    name = one_line(attachment.filename)
    if len(name) > _LONGEST_FILENAME:  # its end says what sort of file it is
        name = f"{name[: _LONGEST_FILENAME // 2]}…{name[-_LONGEST_FILENAME // 2 :]}"
    size = humanize.naturalsize(attachment.size)
    about = say("evidence.about_file", size=size, hidden=attachment.hidden_characters)
    # As code, so that no chat takes a name such as report.zip for a web address.
    return Span(name, code=True), Span(f" {about}")


def too_long_blocks(
    files: Sequence[WholeText], delivery: CardDelivery, say: Words
) -> Iterator[Block]:
    """Says that the card shows only part, and where the whole is."""
    sent = [file for file in files if delivery.file(file.key).state is not FileState.FAILED]
    if not sent:
        return
    names = say("card.names", names=[file.filename for file in sent])
    yield Said.bold(say("card.too_long", filename=names))
    for file in sent:
        if file.escapes:
            yield Said.bold(say("evidence.escaped", filename=file.filename))
        if link := delivery.file(file.key).link:
            yield Said((Span(link, link=True),))
