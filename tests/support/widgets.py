"""Requests with widgets."""

import re

from tests.support.manual import ROOT

DENY = {"id": "deny", "label": "Deny", "style": "danger"}
ROLLOUT = (ROOT / "brain/widgets/rollout.html").read_text(encoding="utf-8")
PERCENT = {
    "type": "object",
    "properties": {"percent": {"type": "integer", "maximum": 50}},
    "required": ["percent"],
}


def opening(file, **given):
    widget = {"file": file, "input": given}
    return {"id": "open", "label": "Look closer", "style": "success", "widget": widget}


def reviewing(count):
    items = [{"id": f"r{n}", "title": f"Refund {n}", "amount": n} for n in range(1, count + 1)]
    return opening("ui://engine/review", items=items)


def rulings(*verdicts):
    return {"items": [{"id": f"r{n}", "verdict": it} for n, it in enumerate(verdicts, 1)]}


def page_of(row):
    return f"/requests/{row['hitlId']}/widgets/0"


async def link_sent_to(chat, person):
    return re.search(r"http://\S+", await chat.told(person, "/login/"))[0]
