"""A prompt as a modal, and the modal's submission."""

import json
from dataclasses import replace

from adapters.slack import drawing, inputs
from adapters.slack.drawing import Json, plain
from adapters.slack.text import clip
from gateway.model.cards import Aside, Card
from gateway.model.chats import Chat, Message
from gateway.ports.desk import Prompt, Reaction, Submission

CALLBACK_ID = "sayso_prompt"
MOST_TITLE = 24
MOST_BLOCKS = 100

SEE_THE_CARD = Card("", (Aside("What you are answering is on the card."),))


def view(prompt: Prompt, card: Message, *, with_context: bool = True) -> Json:
    context = replace(prompt.context, buttons=())
    fields = [block for field in prompt.fields for block in inputs.draw(field)]
    has_room = len(drawing.draw(context)) + len(fields) <= MOST_BLOCKS
    if not (with_context and has_room and drawing.fits(context)):
        context = SEE_THE_CARD
    # A submission names no channel or message, so the view has to carry them.
    origin = {"channel": card.chat.id, "thread": card.chat.thread, "ts": card.id}
    return {
        "type": "modal",
        "callback_id": CALLBACK_ID,
        "private_metadata": json.dumps({**origin, "data": prompt.data}),
        "title": plain(clip(prompt.title, MOST_TITLE)),
        "submit": plain(clip(prompt.submit, MOST_TITLE)),
        "blocks": [*drawing.draw(context), *fields],
    }


def read_submission(bot: str, payload: Json) -> Submission:
    submitted = payload["view"]
    origin = json.loads(submitted["private_metadata"])
    return Submission(
        # A refused modal is submitted again under the same view id, but with a new trigger.
        update_id=f"{submitted['id']}:{payload['trigger_id']}",
        user=payload["user"]["id"],
        card=Message(Chat(bot, origin["channel"], origin["thread"]), origin["ts"]),
        data=origin["data"],
        entries={key: inputs.read(held[key]) for key, held in submitted["state"]["values"].items()},
    )


def errors_in(reaction: Reaction, submission: Submission) -> dict[str, str]:
    """Slack shows an error only under an input, so one about the whole goes under the first."""
    errors = {key: why for key, why in reaction.errors.items() if key in submission.entries}
    rest = [reaction.notice, *(why for key, why in reaction.errors.items() if key not in errors)]
    first = min(submission.entries, default=None)
    if first and any(rest):
        errors[first] = " ".join(filter(None, (errors.get(first), *rest)))
    return errors
