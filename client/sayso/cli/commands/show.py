"""`sayso show`"""

import argparse
import json
from collections.abc import Iterator
from datetime import datetime

from sayso.cli import terminal
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples, add_request_id
from sayso.cli.responses import buttons_of
from sayso.cli.terminal import literal, local_time, one_line
from sayso.clients import Client
from sayso.results import Attachment, Comment, Json, Request, answers_in
from sayso.results.parts import as_name

SUMMARY = "show one request, with its delivery and timeline"

LABEL_WIDTH = 12


def configure(parser: argparse.ArgumentParser) -> None:
    add_request_id(parser)
    add_examples(
        parser,
        "sayso show ID",
        then="Then decide it with `sayso answer`, or close it with `sayso cancel`.",
    )


def run(args: argparse.Namespace) -> int:
    with Client(args.url) as client:
        request = client.get(args.id)
    if args.json:
        terminal.print_json(request.raw)
        return Exit.OK
    for label, value in (
        *_card(request),
        *_data(request),
        *_revision(request),
        *_standing(request),
    ):
        if value:
            # Every further line is indented, so that no text can pose as one of the labels.
            indented = value.replace("\n", "\n" + " " * LABEL_WIDTH)
            terminal.print_text(f"{label:<{LABEL_WIDTH}}{indented}")
    return Exit.OK


def _card(request: Request) -> Iterator[tuple[str, str | None]]:
    card = request.payload
    yield "Request", f"{request.hitl_id} ({request.kind}, risk {request.risk})"
    yield "Title", card.get("title")
    yield "Message", card.get("message")
    if call := request.call:
        yield "Call", literal(as_name(call["name"]))
        yield "Arguments", _exactly(call["arguments"])
    if operation := literal(card.get("operation") or ""):
        yield (
            "Operation",
            f"(as asked, before the edit)\n{operation}" if request.edited else operation,
        )
    if hidden := card.get("hiddenCharacters"):
        yield "Redacted", f"{hidden} characters that looked like a secret are hidden"
    yield "Reason", card.get("reason")
    yield "Capability", "\n".join(map(_capability, (card.get("declared") or {}).items()))
    if terms := request.raw.get("grantTerms"):
        calls = f", {terms['maxCalls']} calls" if "maxCalls" in terms else ""
        yield "Terms", f"{literal(terms['scope'])}, {terms['lifeHours']} hours{calls}"
    for question in card.get("questions") or ():
        yield "Question", question["question"]
        label = "Any of" if question.get("multiSelect") else "One of"
        yield label, "\n".join(map(_choice, question.get("options") or ()))
    yield "Buttons", "\n".join(map(_choice, buttons_of(card)))
    yield "Files", "\n".join(map(_file, request.attachments))
    yield "Links", "\n".join(map(_link, request.context.get("links") or ()))
    yield "Tags", ", ".join(card.get("tags") or ())
    if card.get("metadata"):
        yield "Metadata", json.dumps(card["metadata"], indent=2, ensure_ascii=False)


def _data(request: Request) -> Iterator[tuple[str, str | None]]:
    card = request.payload
    yield "Link", literal(card.get("url") or "")
    yield "Form", _exactly(card.get("responseSchema"))
    for action in card.get("actions") or ():
        yield "Widget", _exactly(action.get("widget"))
    asked = card.get("editable", {}).get("values")
    if edit := request.edited:
        yield "Edited by", edit.by
        yield "Edited from", _exactly(asked)
    if request.call is None:  # or else they are its arguments
        yield ("Edited to", _exactly(edit.values)) if edit else ("Values", _exactly(asked))
    # Approvals stand only while they agree, so any of them says what the next would join.
    approvals = request.votes if request.pending and request.approvals else ()
    standing = approvals[0]["response"] if approvals else request.response
    if "intent" in card:
        yield "Input used", request.raw.get("inputUsed")
    elif "actionId" in standing and asked is None:  # a plain form's values are in its status
        yield "Data", _exactly(standing.get("data"))


def _exactly(value: object, indent: int | None = 2) -> str | None:
    return None if value is None else literal(json.dumps(value, indent=indent, ensure_ascii=False))


def _revision(request: Request) -> Iterator[tuple[str, str | None]]:
    yield "Supersedes", request.supersedes
    revision = request.payload.get("revision", {})
    yield from (("Changed", _change(it)) for it in revision.get("changes", ()))
    if first := revision.get("first"):
        yield "First was", first["hitlId"]
        yield from (("Since then", _change(it)) for it in first["changes"])


def _change(change: Json) -> str:
    return f"{change['field']}\n{literal(change['diff']) or '(a hidden part)'}"


def _route_and_votes(request: Request) -> Iterator[tuple[str, str | None]]:
    yield "Rule", request.rule
    if request.route:
        tier = "" if request.tier is None else f", tier {request.tier}"
        yield "Route", f"{request.route}{tier}"
    if request.approvals:
        yield "Approvals", str(request.approvals)
    yield "Not by", ", ".join(request.not_by)
    yield "Votes", "\n".join(map(_opinion, request.votes))
    yield "Advice", "\n".join(map(_opinion, request.advice))
    yield "Comments", "\n".join(map(_comment, request.comments))


def _follow_up(request: Request) -> Iterator[tuple[str, str | None]]:
    if claim := request.claim:
        by = f" by {claim.by}" if claim.by else ""
        until = f", until {local_time(claim.stale_at)}" if claim.stale_at else ""
        promise = ", though its asker said that it would claim it" if claim.expected else ""
        yield "Claim", f"{claim.state}{by}{promise}{until}"
    if request.result:
        yield "Result", str(request.result)
    yield "Replaced by", request.superseded_by
    yield "Failing", "\n".join(map(_failure, request.raw["failures"]))


def _failure(failure: Json) -> str:
    what, attempts = f"the {failure['kind']} {failure['name']}", failure["attempts"]
    if not failure["givenUp"]:
        return one_line(f"{what} is being retried (attempts: {attempts})")
    replay = f"sayso hooks replay {failure['deliveryId']}"
    return one_line(f"{what} was given up (attempts: {attempts}): {replay}")


def _standing(request: Request) -> Iterator[tuple[str, str | None]]:
    context = request.context
    yield "Asked by", context.get("askedBy")
    yield "Agent", context.get("agentName")
    yield "Chat", context.get("chat")
    yield "Addressee", context.get("addressee")
    yield "Session", context.get("sessionId")
    yield "Run", context.get("runId")
    yield "Status", request.summary
    if request.pending and any(step["type"] == "restored" for step in request.timeline):
        yield "Warning", "It was restored from a backup, and may have been decided and done since."
    note = request.response.get("note")
    if note and note not in request.summary:
        yield "Note", note
    yield from _route_and_votes(request)
    yield from _follow_up(request)
    yield "Granted", ", ".join(request.granted)
    yield "Grant", request.grant_id
    if request.pending and request.expires_at:
        yield "Expires", local_time(request.expires_at)
        yield "Then", request.raw["expiry"].get("consequence")
    if request.delivery:
        chats = ", ".join(str(copy["chat"]) for copy in request.delivery.copies)
        state = request.delivery.state.replace("_", " ")
        yield "Delivery", f"{state} ({chats})" if chats else state
        yield "Waiting", request.delivery.reason
        yield "Last error", request.delivery.last_error
    yield "Timeline", "\n".join(map(_step, request.timeline))


def _file(file: Attachment) -> str:
    hidden = f", {file.hidden_characters} characters redacted" if file.hidden_characters else ""
    return one_line(f"{file.attachment_id} {file.filename} ({file.size:,} bytes{hidden})")


def _link(link: Json) -> str:
    words = (link["type"], link["id"], link.get("title"), literal(link.get("url") or ""))
    return one_line(" ".join(filter(None, words)))


def _capability(named: tuple[str, Json]) -> str:
    name, declared = named
    return one_line(f"{name} ({declared['risk']}) {declared.get('description', '')}")


def _choice(choice: Json) -> str:
    words = choice["label"]
    if choice.get("id", words) != words:
        words = f"{choice['id']}: {words}"
    for aside in ("style", "description"):
        if choice.get(aside):
            words += f" ({choice[aside]})"
    return one_line(words)


def _opinion(opinion: Json) -> str:
    """A vote or a piece of advice: who, how sure, and what they said."""
    who = opinion["by"]
    if "confidence" in opinion:
        who += f" (confidence {opinion['confidence']:g})"
    response = opinion.get("response", {})
    said = [
        response.get("actionId"),
        _exactly(response.get("data"), indent=None),
        *map(str, answers_in(response)),
        response.get("note"),
        *map(opinion.get, ("reason", "advice", "rationale")),
    ]
    return one_line(f"{who}: {'; '.join(filter(None, said)) or 'passed it on'}")


def _comment(comment: Comment) -> str:
    waits = " (a question with no answer)" if comment.question and not comment.answered else ""
    return one_line(f"{comment.by}{waits}: {comment.text}")


def _step(step: Json) -> str:
    words = [local_time(datetime.fromisoformat(step["at"])), step["type"]]
    by, surface = step.get("by"), step.get("surface")
    if surface == "allowance":
        by, surface = f"an allowance that {by} gave", None
    if by:
        words.append(f"by {by}")
    if surface:
        words.append(f"via {surface}")
    if step.get("detail"):
        words.append(json.dumps(step["detail"], ensure_ascii=False))
    return one_line(" ".join(words))
