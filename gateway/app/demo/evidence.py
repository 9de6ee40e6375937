"""How we know that a step happened: the gateway's record and the chats must both show it.

Each function gives what can be seen, in the words that it is shown in, or else nothing.
"""

from gateway.app.demo.askers import Json, is_open
from gateway.app.demo.cast import OWNER, Player
from gateway.app.demo.stage import Stage
from gateway.app.demo.words import WORDS

DEPLOY: str = WORDS["deploy"]["title"]
QUESTION: str = WORDS["question"]["text"]
_ANNOUNCEMENT = "Rolling out"  # from the hook's file

Sights = list[tuple[str, str]]  # where, and what


def card_in_both_chats(stage: Stage) -> Sights:
    return _in_both_chats(stage, DEPLOY) if stage.askers.deploys else []


def refusal_of(player: Player, stage: Stage) -> Sights:
    for room in stage.rooms:
        accounts = (player.name, f"{room.name}:{room.account_of(player)}")
        refusals = [step for row in stage.askers.deploys for step in _steps(row, "refused")]
        told = [post for post in room.posts() if post.only_for == player.name]
        if told and any(step.get("by") in accounts for step in refusals):
            return [(f"{room.name.title()}, to {player.name} alone", told[0].lines[0])]
    return []


def both_copies_approved(stage: Stage) -> Sights:
    if not any(map(is_approved, stage.askers.deploys)):
        return []
    return _in_both_chats(stage, f"Approved by {OWNER.name}", closed=True)


def announcement(stage: Stage) -> Sights:
    if not any(map(is_approved, stage.askers.deploys)):
        return []
    posts = stage.slack.posts_about(_ANNOUNCEMENT)
    return [("Slack", " ".join(post.lines)) for post in posts[:1]]


def question_held(stage: Stage) -> Sights:
    askers = stage.askers
    if not is_open(askers.questions) or stage.slack.posts_about(QUESTION):
        return []
    row = askers.questions[-1]
    is_held = row["delivery"]["state"] == "held" and row["hitlId"] in askers.parents_inbox
    return [("planner's inbox", QUESTION)] if is_held else []


def question_released(stage: Stage) -> Sights:
    cards = stage.slack.posts_about(QUESTION)
    return [("Slack", card.line_with("passed this on") or QUESTION) for card in cards[:1]]


def answer_from_the_thread(stage: Stage) -> Sights:
    for row in filter(is_answered_in_slack, stage.askers.questions):
        answer = row["outcome"]["quote"]
        for card in stage.slack.posts_about(f"by {row['respondedBy']}"):
            if card.line_with(QUESTION) and not card.buttons:
                return [("scout receives", answer)]
    return []


def is_approved(row: Json) -> bool:
    return bool(row["outcome"]) and row["outcome"]["verdict"] == "approved"


def is_answered_in_slack(row: Json) -> bool:
    return any(step.get("surface") == "slack" for step in _steps(row, "answered"))


def _steps(row: Json, kind: str) -> list[Json]:
    return [step for step in row["timeline"] if step["type"] == kind]


def _in_both_chats(stage: Stage, words: str, *, closed: bool = False) -> Sights:
    sights = []
    for room in stage.rooms:
        cards = [post for post in room.posts_about(words) if not (closed and post.buttons)]
        if not cards:
            return []
        sights.append((room.name.title(), cards[0].line_with(words) or ""))
    return sights
