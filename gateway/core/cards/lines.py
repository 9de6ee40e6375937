"""Card lines that say which request it is, who asked, until when it waits, and how it ended."""

from collections.abc import Iterator, Sequence
from zoneinfo import ZoneInfo

from gateway.core.cards.fitting import shorten_lines
from gateway.core.cards.forms import edit_line
from gateway.core.logic.access import Refusal
from gateway.core.logic.edits import current_call
from gateway.core.logic.tiers import is_delegated, last_resort, may_escalate
from gateway.infra.text.calls import call_line
from gateway.infra.text.escaping import exact, one_line, prose, quotable, shorten
from gateway.infra.text.units import life_in_words, moment
from gateway.infra.text.wording import Words
from gateway.model.capabilities import Granted
from gateway.model.cards import Aside, Block, Card, Quoted, Said, Span
from gateway.model.chats import CardDelivery, Destination
from gateway.model.jobs import Job
from gateway.model.requests import ClaimState, Context, Request, Resolution, Status, Verb
from gateway.model.responses import Verdict
from gateway.model.settings import Config

_LONGEST_QUOTE = 300
_PLAIN_LABELS = {Verdict.APPROVED: "Approve", Verdict.DENIED: "Deny"}


def headline(request: Request, say: Words) -> str:
    """One short line, for wherever a request is named and not shown."""
    call = current_call(request)
    parts = (
        shorten(one_line(request.payload.headline), 80),
        shorten(exact(call_line(call)), 120) if call else None,
        edit_line(request, say),
    )
    return " · ".join(filter(None, parts))


def origin_blocks(request: Request, destination: Destination, say: Words) -> Iterator[Block]:
    context = request.context
    if destination.detour:
        yield Aside(say("card.detour", reason=destination.detour))
    if destination.names_source and (context.chat or context.addressee):
        source = say(
            "card.source", chat=context.chat, requester=context.addressee, business=context.business
        )
        yield Aside(source)
    line = f"{asker_line(context, say)} · {say('card.risk', level=request.rules.risk.value)}"
    if context.gate:
        line += f" · {say('gates.card_gate', name=context.gate)}"
    if request.rules.rule:
        line += f" · {say('card.rule', name=request.rules.rule)}"
    task = one_line(context.task or "") if context.lineage else ""
    if task:
        yield Aside(f"{line} · {say('card.task')}")
        yield Quoted((Span(task),))
    else:
        yield Aside(line)


def asker_line(context: Context, say: Words) -> str:
    return say(
        "card.asker",
        key=context.asked_by.partition(":")[2],
        producer=quotable(context.producer or ""),
        agent=quotable(context.agent_name or ""),
        role=context.role,
        parent=quotable(context.lineage[-1].name) if context.lineage else None,
    )


def refusal_line(
    request: Request, refusal: str, verb: str | None, say: Words, *, is_person: bool
) -> str:
    if verb == Verb.COMMENT:
        return say("refusals.comment")
    # Whomever a rule names, only an owner decides a grant request.
    by_rule = (
        is_delegated(request) if refusal == Refusal.OWNER_ONLY else request.rules.routed_by_rule
    )
    return say(f"refusals.{refusal}", is_person=is_person, verb=verb, by_rule=by_rule)


def deadline_blocks(request: Request, config: Config, say: Words) -> Iterator[Block]:
    timezone = config.timezone
    rules, ends_at = request.rules, request.expires_at
    if (tier_ends_at := request.stage_ends_at) and (ends_at is None or tier_ends_at < ends_at):
        if may_escalate(request, config):
            yield Aside(say("card.moves_on", at=moment(tier_ends_at, timezone)))
        else:
            ends_at = tier_ends_at
    if ends_at is None:
        return
    if last_resort(request) is not None:
        at = moment(ends_at, timezone)
        yield Aside(say("card.goes_to_owners", at=at, by_rule=is_delegated(request)))
        return
    consequence = one_line(rules.consequence or "")
    line = say(
        "card.deadline",
        at=moment(ends_at, timezone),
        has_default=rules.default_response is not None,
        has_consequence=bool(consequence),
    )
    yield Aside(line)
    if consequence:
        yield Quoted((Span(consequence),))


def outcome_line(resolution: Resolution, say: Words, lapsed: ClaimState | None = None) -> str:
    return say(
        "card.outcome",
        verdict=resolution.outcome.verdict.value,
        by=shorten(quotable(resolution.by_name or resolution.by or ""), 60),
        by_agent=(resolution.by or "").startswith("agent:"),
        responder=resolution.outcome.responder,
        timed_out=resolution.outcome.timed_out,
        part=resolution.outcome.approved,
        lapsed=lapsed,
    )


def outcome_details(resolution: Resolution, timezone: ZoneInfo, say: Words) -> Iterator[Block]:
    said = prose(_what_was_said(resolution)).strip()
    is_a_form = resolution.outcome.verdict is Verdict.SUBMITTED
    brief = shorten_lines(said.split("\n")) if is_a_form else shorten(said, _LONGEST_QUOTE)
    if said:
        yield Quoted((Span(brief),))
    if brief != said:
        yield Aside(say("card.answer_shortened"))
    if granted := resolution.outcome.granted:
        yield Aside(granted_line("grants.granted", granted, say))
    yield Aside(say("card.decided", at=moment(resolution.at, timezone), surface=resolution.surface))


def failure_blocks(failing: Sequence[Job], say: Words) -> Iterator[Block]:
    """One line for all the failing hooks and callbacks. One that was given up comes first."""
    if failing:
        job = max(failing, key=lambda job: job.failed)
        name = shorten(quotable(job.target), 60)
        others = len(failing) - 1
        yield Said.bold(
            say("card.failure", kind=job.kind, name=name, given_up=job.failed, others=others)
        )


def granted_line(phrase: str, granted: Granted, say: Words) -> str:
    names = shorten(", ".join(granted.capabilities), _LONGEST_QUOTE)
    return say(phrase, capabilities=names, life=life_in_words(granted.life_hours))


def stand_in_card(delivery: CardDelivery, is_live: bool, config: Config, say: Words) -> Card:
    """Tells a group that a card waits for someone. It never sees the request, so leaks none."""
    destination = delivery.destination
    name = destination.waits_for or ""
    if not is_live:
        return Card.saying(say("private.waited", person=quotable(name)))
    heading = say("private.waits", person=quotable(name))
    mention = delivery.awaited[0].mention if delivery.awaited else None
    blocks: list[Block] = [
        _bold_with_mention(heading, quotable(name), mention),
        Aside(say("private.why", reason=destination.detour)),
    ]
    if config.server.public_url:
        inbox = say("private.in_the_inbox", is_listed=config.listed(name) is not None)
        blocks.append(Said((Span(f"{inbox} "), Span(config.server.url, link=True))))
    else:
        blocks.append(Aside(say("private.in_the_local_inbox")))
    return Card(heading, tuple(blocks))


def _bold_with_mention(line: str, name: str, user: str | None) -> Said:
    before, found, after = line.rpartition(name)
    spans = (Span(before, bold=True), Span(found, bold=True, mention=user), Span(after, bold=True))
    return Said(tuple(span for span in spans if span.text))


def _what_was_said(resolution: Resolution) -> str:
    if resolution.status is Status.EXPIRED:
        return ""
    outcome, response = resolution.outcome, resolution.response
    pressed = response is not None and response.action_id is not None
    # "Approve" under "Approved by ada" would say nothing new.
    names_button = (
        pressed and not outcome.approved and outcome.label != _PLAIN_LABELS.get(outcome.verdict)
    )
    note = response.note if response else None
    parts = (outcome.label if names_button else None, outcome.quote, note)
    return "\n".join(dict.fromkeys(filter(None, parts)))
