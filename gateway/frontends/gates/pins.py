"""Pinning each tool's definition, since a model obeys it, and asking an owner about any change."""

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256

from gateway.core import lifecycle
from gateway.core.kinds.approval import DEFAULT_ACTIONS, AdmissionKind
from gateway.core.transaction import Transaction
from gateway.features.revisions.logic import diff
from gateway.frontends.gates.model import Definition, Json, Pin, PinState
from gateway.frontends.gates.sql import Pins
from gateway.infra.forms.fields import canonical
from gateway.model.events import CLOSING_STEPS, Step
from gateway.model.gates import Gate, gate_actor
from gateway.model.json_model import LONGEST_TEXT
from gateway.model.payload import Payload
from gateway.model.requests import Context, Request, Rules
from gateway.model.routes import OWNERS, Stage
from gateway.model.tokens import REQUEST_ID_PREFIX, new_id


def pins_topic(gate: str) -> str:
    return f"gate:{gate}"


def definition_of(listed: Json) -> Definition:
    return Definition(listed, sha256(canonical(listed).encode()).hexdigest())


def states_of(txn: Transaction, gate: Gate, tools: Sequence[Definition]) -> dict[str, PinState]:
    """By digest. A gate's first list is pinned as it is, and an owner is asked about the rest."""
    pins = Pins(txn.db, gate.name)
    if pins.lock_and_note_listing():
        pins.add(tools, PinState.PINNED, None, txn.now)
    known = pins.oldest_first()
    states = {pin.definition.digest: pin.state for pin in known}
    unknown = [tool for tool in tools if tool.digest not in states and not gate.hides(tool.name)]
    # One card at a time, so that a server that keeps changing cannot flood the owners.
    if unknown and PinState.ASKED not in states.values():
        _ask_about(txn, gate, unknown, known)
    return states


def settle_pins(txn: Transaction, request: Request, step: Step) -> None:
    """When a card about tools closes, an approval pins them and all else refuses them."""
    gate = request.context.gate
    if gate and request.kind == AdmissionKind.name and step.type in CLOSING_STEPS:
        state = PinState.PINNED if request.approved else PinState.REFUSED
        Pins(txn.db, gate).settle(request.id, state)
        txn.topics.add(pins_topic(gate))


def forget_refusals(txn: Transaction, gate: str) -> None:
    """The owners are then asked again about those of the tools that the server still has."""
    Pins(txn.db, gate).forget_refused()
    txn.topics.add(pins_topic(gate))


def _ask_about(
    txn: Transaction, gate: Gate, unknown: Sequence[Definition], known: Sequence[Pin]
) -> None:
    pinned = {it.definition.name: it.definition for it in known if it.state is PinState.PINNED}
    shown = list(_as_many_diffs_as_fit(unknown, pinned))
    tools = unknown[: len(shown)]
    message = txn.say(
        "gates.card_tools_changed",
        changed=sum(tool.name in pinned for tool in tools),
        new=sum(tool.name not in pinned for tool in tools),
        passed=sum(gate.passes(tool.name) for tool in tools),
    )
    payload = Payload.model_construct(
        title=txn.say("gates.card_tools_title", gate=gate.name),
        message=message,
        operation="\n".join(shown),
        actions=DEFAULT_ACTIONS,
        allow_reply=False,
    )
    request = _admission(txn, gate, payload)
    txn.pending_counts.move(request.rules.owner, +1)
    Pins(txn.db, gate.name).add(tools, PinState.ASKED, request.id, txn.now)
    lifecycle.begin(txn, request, None, None)


def _admission(txn: Transaction, gate: Gate, payload: Payload) -> Request:
    """No rule or allowance applies to it, and it waits for as long as it takes."""
    asker = gate_actor(gate.name)
    rules = Rules(
        owner=asker,
        credential=asker,
        risk=AdmissionKind.default_risk,
        human_only=True,
        owners_only=True,
        stages=(Stage(to=(OWNERS,)),),
    )
    return Request(
        id=new_id(REQUEST_ID_PREFIX),
        kind=AdmissionKind.name,
        payload=payload,
        context=Context(asked_by=asker, blocking=False, gate=gate.name),
        rules=rules,
        created_at=txn.now,
        expires_at=None,
    )


def _as_many_diffs_as_fit(
    tools: Sequence[Definition], pinned: dict[str, Definition]
) -> Iterator[str]:
    """The rest are asked about on the next card."""
    room = LONGEST_TEXT
    for tool in tools:
        name, before = json.dumps(tool.name), pinned.get(tool.name)
        was = f"{name}, as pinned" if before else "nothing"
        shown = f"--- {was}\n+++ {name}, as it is now\n{diff(_lines(before), _lines(tool))}"
        yield shown
        if (room := room - len(shown)) <= 0:
            return


def _lines(tool: Definition | None) -> list[str]:
    if tool is None:
        return []
    return json.dumps(tool.listed, indent=1, sort_keys=True, ensure_ascii=False).split("\n")
