"""Readers for `ASK_FIELDS`. Each gives one field of a stored request as text to diff or search."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from operator import attrgetter

from pydantic_core import to_jsonable_python

from gateway.core.logic.edits import current_call, edit_of
from gateway.core.logic.tiers import most_approvals_needed
from gateway.infra.forms.fields import as_json
from gateway.infra.text.calls import call_line, call_text
from gateway.infra.text.search import without_markdown_marks
from gateway.infra.text.units import duration_in_words
from gateway.model.requests import Request
from gateway.model.routes import Audience

Reader = Callable[[Request], Iterable[str]]

# Prose is compared by sentence, as a diff of whole paragraphs would bury the one that changed.
_LINE_OR_SENTENCE_END = re.compile(r"\r?\n|(?<=[^\d\s][.!?]) (?=\S)")


def text(path: str) -> Reader:
    """`path` leads from the request to the value, as `payload.title` does."""
    read = attrgetter(path)
    return lambda request: [value] if (value := read(request)) else []


def sentences(path: str) -> Reader:
    read = attrgetter(path)
    return lambda request: _LINE_OR_SENTENCE_END.split(value) if (value := read(request)) else []


def json_text(path: str) -> Reader:
    read = attrgetter(path)
    return lambda request: _json(read(request))


def named(name: str, path: str) -> Reader:
    """A `name: value` line, or one for each item of a list."""
    read = attrgetter(path)

    def lines(request: Request) -> Iterator[str]:
        value = to_jsonable_python(read(request), by_alias=True)
        for item in value if isinstance(value, list) else [value]:
            if item is not None:
                yield f"{name}: {item if isinstance(item, str) else as_json(item)}"

    return lines


def message_as_ever_read(request: Request) -> Iterable[str]:
    """Both as it was written, and as Markdown shows it."""
    message = request.payload.message
    return dict.fromkeys((message, without_markdown_marks(message))) if message else ()


def call(request: Request) -> Iterator[str]:
    if standing := current_call(request):
        yield call_text(standing)


def call_as_ever_shown(request: Request) -> Iterable[str]:
    """The call as cards and lists write it, both as it was asked and as it was edited."""
    calls = filter(None, (request.payload.call, current_call(request)))
    return dict.fromkeys(write(it) for it in calls for write in (call_text, call_line))


def editable_values(request: Request) -> Iterable[str]:
    """The values as a person last saw them. With a call, its arguments stand for them."""
    edit = edit_of(request)
    return _json(edit.values) if edit and request.payload.call is None else ()


def values_as_ever_shown(request: Request) -> Iterable[str]:
    editable = request.payload.editable
    if editable is None or request.payload.call:
        return ()
    return dict.fromkeys((*_json(editable.values), *editable_values(request)))


def editable_schema(request: Request) -> Iterable[str]:
    editable = request.payload.editable
    return [as_json(editable.values_schema, indent=1)] if editable else ()


def attachments(request: Request) -> Iterator[str]:
    for it in request.payload.attachments or ():
        yield f"{it.filename} ({it.size:,} bytes, SHA-256 {it.sha256[:16]}…)"


def filenames(request: Request) -> Iterator[str]:
    return (it.filename for it in request.payload.attachments or ())


def questions(request: Request) -> Iterator[str]:
    for question in request.payload.questions or ():
        if question.header:
            yield question.header
        yield question.question
        bullet = "☐" if question.multi_select else "•"
        for option in question.options or ():
            own_id = f"[{option.id}]" if option.key != option.label else None
            yield " ".join(filter(None, (bullet, option.label, option.description, own_id)))


def words_of_questions(request: Request) -> Iterator[str]:
    for question in request.payload.questions or ():
        yield from filter(None, (question.header, question.question))
        for option in question.options or ():
            yield from filter(None, (option.label, option.description))


def actions(request: Request) -> Iterator[str]:
    for action in request.payload.actions or ():
        style = f" ({action.style})" if action.style else ""
        yield f"{action.label}{style} [{action.id}]"


def widgets(request: Request) -> Iterator[str]:
    for action in request.payload.actions or ():
        if action.widget:
            yield from _json(action.widget.to_json())


def capabilities(request: Request) -> Iterable[str]:
    return request.payload.capabilities or ()


def tags(request: Request) -> Iterable[str]:
    return request.payload.tags


def link_titles(request: Request) -> Iterator[str]:
    return (link.title for link in request.context.links or () if link.title)


def agent(request: Request) -> Iterator[str]:
    """An agent that was never registered has no name but the id that its key gave."""
    if name := request.context.agent_name or request.context.agent_id:
        yield name


def approvals_needed(request: Request) -> Iterator[str]:
    if (needed := most_approvals_needed(request)) > 1:
        yield f"approvalsNeeded: {needed}"


def not_by(request: Request) -> Iterator[str]:
    return (f"notBy: {person}" for person in sorted(request.rules.not_by))


def lifetime(request: Request) -> Iterator[str]:
    last = request.rules.stages[-1]
    if last.audience is Audience.LAST_RESORT:  # entering it moves `expires_at`
        lasts = timedelta(milliseconds=last.lasts_ms or 0)
    else:
        lasts = (request.expires_at or request.created_at) - request.created_at
    yield f"Expires after {duration_in_words(lasts)}" if lasts else "Never expires"


def on_timeout(request: Request) -> Iterator[str]:
    if request.rules.stages[-1].audience is Audience.LAST_RESORT:
        yield "onTimeout: escalate"


def reminder_interval(request: Request) -> Iterator[str]:
    if cadence := request.rules.cadence:
        yield f"remindEveryMs: {cadence.every_ms}"


def most_reminders(request: Request) -> Iterator[str]:
    if cadence := request.rules.cadence:
        yield f"maxReminders: {cadence.most}"


def _json(value: object) -> list[str]:
    return [as_json(value, indent=1)] if value else []
