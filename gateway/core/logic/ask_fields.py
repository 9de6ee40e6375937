"""Every field that an asker can send: how it is redacted, compared, searched and remembered.

A new field of `Ask` needs a line here. Until it has one, a test fails and it cannot be sent.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from gateway.core.logic import field_text
from gateway.core.logic.field_text import Reader, json_text, named, sentences, text
from gateway.infra.text.search import searchable
from gateway.model.requests import Request
from gateway.model.revisions import Section


class Holds(Enum):
    """What a field holds, which decides how secrets are kept out of it."""

    TEXT = auto()  # the asker's own words, in which a secret is replaced
    CONTENT = auto()  # what is acted on, for which `ask_redaction` has a rule of its own
    NAME = auto()  # matched exactly against something else, so never rewritten
    SETTING = auto()  # a number, a flag or one of a few words


@dataclass(frozen=True, slots=True)
class AskField:
    holds: Holds
    diff: Mapping[Section, Reader]  # its lines in each section of a revision's diff
    search: Reader | None = None
    remembered: bool = True  # a remembered approval covers only a request that has the same


def _prose(section: Section, path: str) -> AskField:
    return AskField(Holds.TEXT, {section: sentences(path)}, search=text(path))


def _listed(holds: Holds, section: Section, name: str, path: str) -> AskField:
    return AskField(holds, {section: named(name, path)})


def _timing(section: Section, reader: Reader, holds: Holds = Holds.SETTING) -> AskField:
    """A field about the wait for an answer. A remembered approval has no wait, so ignores it."""
    return AskField(holds, {section: reader}, remembered=False)


# In the order in which a diff shows them.
ASK_FIELDS: Mapping[str, AskField] = {
    "title": _prose("title", "payload.title"),
    "message": AskField(
        Holds.TEXT,
        {"message": sentences("payload.message")},
        search=field_text.message_as_ever_read,
    ),
    "call": AskField(
        Holds.CONTENT, {"call": field_text.call}, search=field_text.call_as_ever_shown
    ),
    "operation": AskField(
        Holds.CONTENT, {"operation": text("payload.operation")}, search=text("payload.operation")
    ),
    # An id stands for a file's name and content, so a remembered approval compares those.
    "attachments": AskField(
        Holds.NAME, {"attachments": field_text.attachments}, search=field_text.filenames
    ),
    "questions": AskField(
        Holds.TEXT, {"questions": field_text.questions}, search=field_text.words_of_questions
    ),
    "actions": AskField(Holds.TEXT, {"actions": field_text.actions, "widgets": field_text.widgets}),
    "service": _prose("link", "payload.service"),
    "url": AskField(Holds.CONTENT, {"link": text("payload.url")}),
    "reason": _prose("reason", "payload.reason"),
    "capability": AskField(
        Holds.NAME, {"terms": text("payload.capability")}, search=text("payload.capability")
    ),
    "capabilities": AskField(
        Holds.NAME, {"terms": field_text.capabilities}, search=field_text.capabilities
    ),
    "scope": _listed(Holds.NAME, "terms", "scope", "payload.scope"),
    "life_hours": _listed(Holds.SETTING, "terms", "lifeHours", "payload.life_hours"),
    "max_calls": _listed(Holds.SETTING, "terms", "maxCalls", "payload.max_calls"),
    "remember": _listed(Holds.TEXT, "terms", "remember", "payload.remember"),
    "response_schema": AskField(Holds.CONTENT, {"form": json_text("payload.response_schema")}),
    "editable": AskField(
        Holds.CONTENT,
        {"form": field_text.editable_schema, "values": field_text.editable_values},
        search=field_text.values_as_ever_shown,
    ),
    "risk": AskField(Holds.SETTING, {"risk": text("rules.risk.value")}),
    "route": _listed(Holds.NAME, "deciders", "route", "rules.route"),
    "approvals_needed": AskField(Holds.SETTING, {"deciders": field_text.approvals_needed}),
    "not_by": AskField(Holds.NAME, {"deciders": field_text.not_by}),
    "started_by": _listed(Holds.NAME, "deciders", "startedBy", "rules.started_by"),
    "consequence": _prose("consequence", "rules.consequence"),
    "expires_in_ms": _timing("deadline", field_text.lifetime),
    "on_timeout": _timing("deadline", field_text.on_timeout),
    "default_response": _timing(
        "deadline", named("defaultResponse", "rules.default_response"), Holds.TEXT
    ),
    "claim_within_ms": _listed(Holds.SETTING, "deadline", "claimWithinMs", "rules.claim_within_ms"),
    "will_claim": _listed(Holds.SETTING, "settings", "willClaim", "rules.will_claim"),
    "kind": _listed(Holds.SETTING, "settings", "kind", "kind"),
    "parse_mode": _listed(Holds.SETTING, "settings", "parseMode", "payload.parse_mode"),
    "allow_reply": _listed(Holds.SETTING, "settings", "allowReply", "payload.allow_reply"),
    "on_reply": _listed(Holds.SETTING, "settings", "onReply", "payload.on_reply"),
    "cancellable": _listed(Holds.SETTING, "settings", "cancellable", "payload.cancellable"),
    "blocking": _timing("settings", named("blocking", "context.blocking")),
    "answers_questions": _timing(
        "settings", named("answersQuestions", "payload.answers_questions")
    ),
    "remind_every_ms": _timing("settings", field_text.reminder_interval),
    "max_reminders": _timing("settings", field_text.most_reminders),
    "producer": AskField(
        Holds.TEXT,
        {"details": named("producer", "context.producer")},
        search=text("context.producer"),
    ),
    "addressee": _listed(Holds.NAME, "details", "addressee", "context.addressee"),
    "chat": _listed(Holds.NAME, "details", "chat", "context.chat"),
    "business": _listed(Holds.SETTING, "details", "business", "context.business"),
    "agent_id": AskField(
        Holds.NAME, {"details": named("agentId", "context.agent_id")}, search=field_text.agent
    ),
    "run_id": AskField(
        Holds.NAME, {"details": named("runId", "context.run_id")}, search=text("context.run_id")
    ),
    "session_id": _listed(Holds.NAME, "details", "sessionId", "context.session_id"),
    "feature": _listed(Holds.TEXT, "details", "feature", "context.feature"),
    "entity": _listed(Holds.TEXT, "details", "entity", "context.entity"),
    "callback": _listed(Holds.NAME, "details", "callback", "rules.callback"),
    "tags": AskField(Holds.TEXT, {"details": named("tag", "payload.tags")}, search=field_text.tags),
    "links": AskField(
        Holds.TEXT, {"details": named("link", "context.links")}, search=field_text.link_titles
    ),
    "metadata": AskField(Holds.TEXT, {"metadata": json_text("payload.metadata")}),
    # It names the other side of the diff. A revision is never answered from memory.
    "supersedes": AskField(Holds.NAME, {}, remembered=False),
    # A clarification neither is a revision nor can have one. These two become its form.
    "intent": AskField(Holds.NAME, {}),
    "available": AskField(Holds.CONTENT, {}),
}


def search_text(request: Request) -> str:
    """Everything that `q` looks in, but for the id."""
    readers = (field.search for field in ASK_FIELDS.values() if field.search)
    asked = (text for read in readers for text in read(request))
    return searchable([*asked, request.context.asked_by])
