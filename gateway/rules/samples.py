"""A made-up event, for trying a hook with no request at hand."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from gateway.kinds.approval import DEFAULT_ACTIONS
from gateway.model import clock
from gateway.model.actors import INBOX, PersonActor
from gateway.model.events import Event, EventName
from gateway.model.payload import Payload
from gateway.model.requests import Context, Request, Rules
from gateway.model.responses import Response
from gateway.model.risk import Risk
from gateway.model.routes import ONLY_TIER
from gateway.model.sequels import Result, Sequel
from gateway.model.settings import IMPLICIT_OWNER, Person
from gateway.rules import closures
from gateway.rules.views import event_of


def sample_event(name: EventName, wanted: Mapping[str, Sequence[Any]]) -> Event:
    """An approved deploy, with its top-level fields changed to pass the filter `wanted`."""
    now = clock.now()
    request = Request(
        id="hitl_sample",
        kind="approval",
        payload=Payload(
            title="Deploy v2?",
            message="It has passed staging.",
            operation="./deploy.sh v2",
            actions=DEFAULT_ACTIONS,
            tags=("sample",),
        ),
        context=Context(asked_by="key:sample", blocking=True, producer="sample"),
        rules=Rules(
            owner="sample",
            credential="key:sample",
            risk=Risk.MODERATE,
            human_only=True,
            owners_only=True,
            stages=(ONLY_TIER,),
        ),
        created_at=now,
        expires_at=None,
    )
    owner = PersonActor(Person(IMPLICIT_OWNER, owner=True), INBOX)
    closure = closures.by_answer(request, owner, Response(action_id="approve"), now)
    sequel = Sequel(result=Result(ok=True, summary="Deployed.", at=now, by="key:sample"))
    body = dict(event_of(name, replace(request, closure=closure, sequel=sequel)).body)
    for field, values in wanted.items():
        if values:
            body[field] = [values[0]] if isinstance(body.get(field), list) else values[0]
    return Event(name, body)
