"""The line that says whose answer a card or reminder waits for."""

from collections.abc import Iterator, Sequence

from gateway.core.cards.moves import targets_in_words
from gateway.infra.text.wording import Words
from gateway.model.cards import Block, Said, Span
from gateway.model.chats import Awaited

# A tier may list any number of people one by one, and the card needs its room.
_MOST_NAMES = 8


def waiting_blocks(awaited: Sequence[Awaited], say: Words) -> Iterator[Block]:
    if not awaited:
        return
    shown, left_out = awaited[:_MOST_NAMES], awaited[_MOST_NAMES:]
    names = targets_in_words((it.target for it in shown), say)
    spans = [Span(f"{say('card.waiting_for')} ")]
    for it, name in zip(shown, names, strict=True):
        spans += [Span(name, mention=it.mention), Span(", ")]
    spans[-1:] = [Span(f" {say('card.and_more', count=len(left_out))}")] if left_out else []
    yield Said(tuple(spans))
