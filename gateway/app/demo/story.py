"""The story, which the page and the script both tell. Its words are in `story.toml`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from gateway.app.demo import evidence
from gateway.app.demo.askers import is_open
from gateway.app.demo.cast import COLLEAGUE, OWNER, STRANGER, Player
from gateway.app.demo.evidence import DEPLOY, QUESTION, Sights
from gateway.app.demo.stage import Stage
from gateway.app.demo.words import WORDS

Move = Callable[[Stage], Awaitable[None]]

APPROVE = "Approve"


@dataclass(frozen=True)
class WayBack:
    """A visitor may close a request that a step still needs. Its asker can then ask again."""

    is_needed: Callable[[Stage], bool]
    move: Move


@dataclass(frozen=True)
class Step:
    name: str
    seen: Callable[[Stage], Sights]
    move: Move | None = None  # with none, it follows from the step before
    player: Player | None = None  # with none, a program makes the move
    room: str | None = None
    way_back: WayBack | None = None

    @property
    def words(self) -> dict[str, str]:
        return dict(WORDS["steps"][self.name])


async def _ask_to_deploy(stage: Stage) -> None:
    await stage.askers.ask_to_deploy()


async def _ask_as_sub_agent(stage: Stage) -> None:
    await stage.askers.ask_as_sub_agent()


async def _pass_on(stage: Stage) -> None:
    await stage.askers.pass_on_as_parent()


async def _ask_and_pass_on(stage: Stage) -> None:
    await _ask_as_sub_agent(stage)
    await _pass_on(stage)


async def _reply_in_thread(stage: Stage) -> None:
    stage.slack.reply(COLLEAGUE, stage.slack.open_card(QUESTION).id, WORDS["question"]["answer"])


def _tap(
    name: str, player: Player, where: str, seen: Callable[[Stage], Sights], way_back: WayBack
) -> Step:
    async def tap_approve(stage: Stage) -> None:
        room = stage.room(where)
        card = room.open_card(DEPLOY)
        button = next(each for row in card.buttons for each in row if APPROVE in each.label)
        await room.press(player, card.id, button.data)

    return Step(name, seen, tap_approve, player, where, way_back)


def _deploy_is_closed(stage: Stage) -> bool:
    return not is_open(stage.askers.deploys)


def _deploy_is_turned_down(stage: Stage) -> bool:
    return _deploy_is_closed(stage) and not any(map(evidence.is_approved, stage.askers.deploys))


def _question_is_closed_elsewhere(stage: Stage) -> bool:
    questions = stage.askers.questions
    return not is_open(questions) and not any(map(evidence.is_answered_in_slack, questions))


def _question_is_out_of_reach(stage: Stage) -> bool:
    questions = stage.askers.questions
    is_held = is_open(questions) and questions[-1]["delivery"]["state"] == "held"
    return is_held or _question_is_closed_elsewhere(stage)


_IF_CLOSED = WayBack(_deploy_is_closed, _ask_to_deploy)

STEPS = (
    Step("asked", evidence.card_in_both_chats, _ask_to_deploy),
    _tap("stranger", STRANGER, "telegram", partial(evidence.refusal_of, STRANGER), _IF_CLOSED),
    _tap("colleague", COLLEAGUE, "slack", partial(evidence.refusal_of, COLLEAGUE), _IF_CLOSED),
    _tap(
        "owner",
        OWNER,
        "telegram",
        evidence.both_copies_approved,
        WayBack(_deploy_is_turned_down, _ask_to_deploy),
    ),
    Step("hook", evidence.announcement),
    Step("held", evidence.question_held, _ask_as_sub_agent),
    Step(
        "released",
        evidence.question_released,
        _pass_on,
        way_back=WayBack(_question_is_closed_elsewhere, _ask_as_sub_agent),
    ),
    Step(
        "thread",
        evidence.answer_from_the_thread,
        _reply_in_thread,
        COLLEAGUE,
        "slack",
        WayBack(_question_is_out_of_reach, _ask_and_pass_on),
    ),
)


class Story:
    """How far the story has come on one stage. A step that was seen to happen stays ticked."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.happened: dict[str, Sights] = {}  # in the order that they did

    async def look(self) -> None:
        await self.stage.askers.refresh()
        for step in STEPS:
            if step.name not in self.happened and (sights := step.seen(self.stage)):
                self.happened[step.name] = sights

    @property
    def next_step(self) -> Step | None:
        return next((step for step in STEPS if step.name not in self.happened), None)

    def way_back_to(self, step: Step) -> WayBack | None:
        return step.way_back if step.way_back and step.way_back.is_needed(self.stage) else None

    async def advance(self, step: Step) -> None:
        """Make the step's move, or first the one that makes it possible again."""
        way_back = self.way_back_to(step)
        if move := way_back.move if way_back else step.move:
            await move(self.stage)
        await self.look()
