"""The page, drawn from what the simulators and the gateway hold. All text is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from gateway.app.demo import evidence
from gateway.app.demo.askers import is_open
from gateway.app.demo.cast import CAST, OWNER, Player
from gateway.app.demo.rooms import BOT
from gateway.app.demo.show import MOST_TYPED, Show
from gateway.app.demo.story import APPROVE, STEPS
from gateway.app.demo.words import WORDS

_PAGES = Environment(
    loader=PackageLoader("templates", "demo"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_PAGES.globals.update(
    APPROVE=APPROVE,
    BOT=BOT,
    CAST=CAST,
    MOST_TYPED=MOST_TYPED,
    OWNER=OWNER,
    STEPS=STEPS,
    WORDS=WORDS,
    is_open=is_open,
)


def draw(template: str, show: Show, player: Player) -> str:
    story, step = show.story, show.story.next_step
    astray = step is not None and story.way_back_to(step) is not None
    # The guide points at one thing at a time: first whom to be, then where to act.
    cue = step if step and step.player and not astray else None
    return _PAGES.get_template(template).render(
        take=show.take,
        stage=story.stage,
        happened=story.happened,
        next_step=step,
        astray=astray,
        player=player,
        cued_player=cue.player if cue and cue.player != player else None,
        cued_room=cue.room if cue and cue.player == player else None,
        cued_words=evidence.QUESTION if step is STEPS[-1] else evidence.DEPLOY,
    )
