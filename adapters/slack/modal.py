"""A prompt as a modal, and the modal's submission."""

import json
from dataclasses import replace

from adapters.slack import drawing
from adapters.slack.drawing import Json, plain
from adapters.slack.text import clip
from gateway.model.cards import Aside, Card
from gateway.model.chats import Chat, Message
from gateway.ports.desk import Prompt, Submission

CALLBACK_ID = "sayso_prompt"
FIELD = "answer"
MOST_TITLE = 24
MOST_FIELD_LABEL = 2000

SEE_THE_CARD = Card("", (Aside("What you are answering is on the card."),))


def view(prompt: Prompt, card: Message, *, with_context: bool = True) -> Json:
    context = replace(prompt.context, buttons=())
    if not with_context or not drawing.fits(context):
        context = SEE_THE_CARD
    field = {
        "type": "input",
        "block_id": FIELD,
        "label": plain(clip(prompt.label, MOST_FIELD_LABEL)),
        "element": {"type": "plain_text_input", "action_id": FIELD, "multiline": True},
    }
    # A submission names no channel or message, so the view has to carry them.
    origin = {"channel": card.chat.id, "thread": card.chat.thread, "ts": card.id}
    return {
        "type": "modal",
        "callback_id": CALLBACK_ID,
        "private_metadata": json.dumps({**origin, "data": prompt.data}),
        "title": plain(clip(prompt.title, MOST_TITLE)),
        "submit": plain(clip(prompt.submit, MOST_TITLE)),
        "blocks": [*drawing.draw(context), field],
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
        text=submitted["state"]["values"][FIELD][FIELD].get("value") or "",
    )
