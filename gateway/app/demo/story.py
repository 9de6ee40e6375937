"""The story, which the page and the script both tell. Its words are in `story.toml`.

A step has happened once the gateway's record and the chats both show it.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from gateway.app.demo.askers import Json, is_open
from gateway.app.demo.rooms import COLLEAGUE, OWNER, STRANGER, WORDS, MoveError, Player
from gateway.app.demo.sandbox import Sandbox

APPROVE = "Approve"

DEPLOY: str = WORDS["deploy"]["title"]
QUESTION: str = WORDS["question"]["text"]
REFUND: str = WORDS["refund"]["name"]
_ANNOUNCEMENT = "Rolling out"  # from the hook's file
_RAN = "It ran"  # from the cards' wording

_POLL_SECONDS = 0.05

_Move = Callable[[Sandbox], Awaitable[None]]
Evidence = list[tuple[str, str]]  # each is a place, and what can be seen there


@dataclass(frozen=True)
class Recovery:
    """A visitor may close a request that a step still needs. Its asker can then ask again."""

    is_needed: Callable[[Sandbox], bool]
    move: _Move


@dataclass(frozen=True)
class Step:
    name: str
    evidence: Callable[[Sandbox], Evidence]
    move: _Move | None = None  # with none, it follows from the step before
    player: Player | None = None  # with none, a program makes the move
    room: str | None = None
    recovery: Recovery | None = None
    card: str = DEPLOY  # words on the card that its player acts on

    @property
    def words(self) -> dict[str, str]:
        return dict(WORDS["steps"][self.name])


@dataclass(frozen=True)
class StepResult:
    step: Step
    evidence: Evidence = field(default_factory=list)
    failure: str | None = None


# The moves that steps make


async def _ask_to_deploy(sandbox: Sandbox) -> None:
    await sandbox.askers.ask_to_deploy()


async def _ask_as_sub_agent(sandbox: Sandbox) -> None:
    await sandbox.askers.ask_as_sub_agent()


async def _pass_on(sandbox: Sandbox) -> None:
    await sandbox.askers.pass_on_as_parent()


async def _ask_and_pass_on(sandbox: Sandbox) -> None:
    await _ask_as_sub_agent(sandbox)
    await _pass_on(sandbox)


async def _reply_in_thread(sandbox: Sandbox) -> None:
    sandbox.slack.reply(
        COLLEAGUE, sandbox.slack.open_card(QUESTION).id, WORDS["question"]["answer"]
    )


async def _call_refund(sandbox: Sandbox) -> None:
    await sandbox.agent.call_refund()


async def _check_receipt(sandbox: Sandbox) -> None:
    await sandbox.agent.check_receipt()


def _tap(
    name: str,
    player: Player,
    where: str,
    evidence: Callable[[Sandbox], Evidence],
    recovery: Recovery,
    words: str = DEPLOY,
) -> Step:
    async def tap_approve(sandbox: Sandbox) -> None:
        room = sandbox.room(where)
        card = room.open_card(words)
        button = next(each for row in card.buttons for each in row if APPROVE in each.label)
        await room.press(player, card.id, button.data)

    return Step(name, evidence, tap_approve, player, where, recovery, words)


# When a step needs its request to be asked again


def _deploy_is_closed(sandbox: Sandbox) -> bool:
    return not is_open(sandbox.askers.deploys)


def _deploy_is_turned_down(sandbox: Sandbox) -> bool:
    return _deploy_is_closed(sandbox) and not any(map(_is_approved, sandbox.askers.deploys))


def _question_is_closed_elsewhere(sandbox: Sandbox) -> bool:
    questions = sandbox.askers.questions
    return not is_open(questions) and not any(map(_is_answered_in_slack, questions))


def _question_is_out_of_reach(sandbox: Sandbox) -> bool:
    questions = sandbox.askers.questions
    is_held = is_open(questions) and questions[-1]["delivery"]["state"] == "held"
    return is_held or _question_is_closed_elsewhere(sandbox)


def _refund_is_turned_down(sandbox: Sandbox) -> bool:
    return bool(sandbox.agent.told) and not sandbox.agent.paid


_IF_CLOSED = Recovery(_deploy_is_closed, _ask_to_deploy)


# The evidence of each step, in the words that it is shown in. It is empty until the step happens.


def _card_in_both_chats(sandbox: Sandbox) -> Evidence:
    return _in_both_chats(sandbox, DEPLOY) if sandbox.askers.deploys else []


def _refusal_of(player: Player, sandbox: Sandbox) -> Evidence:
    for room in sandbox.rooms:
        accounts = (player.name, f"{room.name}:{room.account_of(player)}")
        refusals = [step for row in sandbox.askers.deploys for step in _steps(row, "refused")]
        told = [post for post in room.posts() if post.only_for == player.name]
        if told and any(step.get("by") in accounts for step in refusals):
            return [(f"{room.name.title()}, to {player.name} alone", told[0].lines[0])]
    return []


def _both_cards_approved(sandbox: Sandbox) -> Evidence:
    if not any(map(_is_approved, sandbox.askers.deploys)):
        return []
    return _in_both_chats(sandbox, f"Approved by {OWNER.name}", closed=True)


def _announcement(sandbox: Sandbox) -> Evidence:
    if not any(map(_is_approved, sandbox.askers.deploys)):
        return []
    posts = sandbox.slack.posts_about(_ANNOUNCEMENT)
    return [("Slack", " ".join(post.lines)) for post in posts[:1]]


def _question_held(sandbox: Sandbox) -> Evidence:
    askers = sandbox.askers
    if not is_open(askers.questions) or sandbox.slack.posts_about(QUESTION):
        return []
    row = askers.questions[-1]
    is_held = row["delivery"]["state"] == "held" and row["hitlId"] in askers.parents_inbox
    return [("planner's inbox", QUESTION)] if is_held else []


def _question_released(sandbox: Sandbox) -> Evidence:
    cards = sandbox.slack.posts_about(QUESTION)
    return [("Slack", card.line_with("passed this on") or QUESTION) for card in cards[:1]]


def _answer_from_the_thread(sandbox: Sandbox) -> Evidence:
    for row in filter(_is_answered_in_slack, sandbox.askers.questions):
        answer = row["outcome"]["quote"]
        for card in sandbox.slack.posts_about(f"by {row['respondedBy']}"):
            if card.line_with(QUESTION) and not card.buttons:
                return [("scout receives", answer)]
    return []


def _call_held(sandbox: Sandbox) -> Evidence:
    return _in_both_chats(sandbox, REFUND) if sandbox.agent.refunds else []


def _refund_paid(sandbox: Sandbox) -> Evidence:
    agent = sandbox.agent
    on_the_cards = _in_both_chats(sandbox, _RAN, closed=True)
    if not (on_the_cards and agent.told in agent.paid):
        return []
    return [*on_the_cards, ("The agent receives", agent.told)]


def _receipt_checked(sandbox: Sandbox) -> Evidence:
    return sandbox.agent.checks


def _is_approved(row: Json) -> bool:
    return bool(row["outcome"]) and row["outcome"]["verdict"] == "approved"


def _is_answered_in_slack(row: Json) -> bool:
    return any(step.get("surface") == "slack" for step in _steps(row, "answered"))


def _steps(row: Json, kind: str) -> list[Json]:
    return [step for step in row["timeline"] if step["type"] == kind]


def _in_both_chats(sandbox: Sandbox, words: str, *, closed: bool = False) -> Evidence:
    evidence = []
    for room in sandbox.rooms:
        cards = [post for post in room.posts_about(words) if not (closed and post.buttons)]
        if not cards:
            return []
        evidence.append((room.name.title(), cards[0].line_with(words) or ""))
    return evidence


# The story

STEPS = (
    Step("asked", _card_in_both_chats, _ask_to_deploy),
    _tap("stranger", STRANGER, "telegram", partial(_refusal_of, STRANGER), _IF_CLOSED),
    _tap("colleague", COLLEAGUE, "slack", partial(_refusal_of, COLLEAGUE), _IF_CLOSED),
    _tap(
        "owner",
        OWNER,
        "telegram",
        _both_cards_approved,
        Recovery(_deploy_is_turned_down, _ask_to_deploy),
    ),
    Step("hook", _announcement),
    Step("held", _question_held, _ask_as_sub_agent),
    Step(
        "released",
        _question_released,
        _pass_on,
        recovery=Recovery(_question_is_closed_elsewhere, _ask_as_sub_agent),
    ),
    Step(
        "thread",
        _answer_from_the_thread,
        _reply_in_thread,
        COLLEAGUE,
        "slack",
        Recovery(_question_is_out_of_reach, _ask_and_pass_on),
        QUESTION,
    ),
    Step("gated", _call_held, _call_refund),
    _tap(
        "paid",
        OWNER,
        "slack",
        _refund_paid,
        Recovery(_refund_is_turned_down, _call_refund),
        REFUND,
    ),
    Step("receipt", _receipt_checked, _check_receipt),
)


class Story:
    """How far the story has come in one sandbox. A step that has happened stays ticked."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.happened: dict[str, Evidence] = {}  # in the order that they did

    async def look(self) -> None:
        await self.sandbox.askers.refresh()
        await self.sandbox.agent.refresh()
        for step in STEPS:
            if step.name not in self.happened and (evidence := step.evidence(self.sandbox)):
                self.happened[step.name] = evidence

    @property
    def next_step(self) -> Step | None:
        return next((step for step in STEPS if step.name not in self.happened), None)

    def recovery_for(self, step: Step) -> Recovery | None:
        return step.recovery if step.recovery and step.recovery.is_needed(self.sandbox) else None

    async def advance(self, step: Step) -> None:
        """Make the step's move, or first the one that makes it possible again."""
        recovery = self.recovery_for(step)
        if move := recovery.move if recovery else step.move:
            await move(self.sandbox)
        await self.look()


async def play(story: Story, seconds_a_step: float) -> AsyncIterator[StepResult]:
    """Each step as it happens, up to the first that does not."""
    for step in STEPS:
        try:
            await _play_step(story, step, seconds_a_step)
        except MoveError as error:
            yield StepResult(step, failure=str(error))
            return
        yield StepResult(step, story.happened[step.name])


async def _play_step(story: Story, step: Step, seconds: float) -> None:
    try:
        async with asyncio.timeout(seconds):
            await story.advance(step)
            while step.name not in story.happened:
                await asyncio.sleep(_POLL_SECONDS)
                await story.look()
    except TimeoutError:
        raise MoveError(
            f"There was no sign of it within {seconds:g} s. On a busy machine, raise --timeout."
        ) from None
