"""A summary's card. It shows nothing of any request, so it can stand in any chat."""

from urllib.parse import urlencode

from gateway.features.queue.askers import filter_for_owner
from gateway.features.summaries.model import NextButton, Summary
from gateway.infra.text.wording import Words
from gateway.model.cards import Aside, Block, Button, Card, Said, Span, Style
from gateway.model.settings import Config


def summary_card(summary: Summary, count: int, config: Config, say: Words) -> Card:
    asker = filter_for_owner(summary.asker)
    if not count:
        return Card.saying(say("summaries.cleared", asker=summary.asker))
    heading = say("summaries.heading", asker=summary.asker, count=count)
    blocks: list[Block] = [Said.bold(heading), Aside(say("summaries.why"))]
    if config.server.public_url:
        url = f"{config.server.url}/?{urlencode({'askedBy': asker})}"
        blocks.append(Said((Span(say("summaries.list") + " "), Span(url, link=True))))
    else:
        blocks.append(Aside(say("summaries.list_without_link", asker=asker)))
    button = Button(say("summaries.next"), str(NextButton(summary.id)), Style.PRIMARY)
    return Card(heading, tuple(blocks), ((button,),))
