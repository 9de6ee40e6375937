"""What a seed decides: each request's script, and after which request each fault strikes."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from math import ceil
from random import Random


class Fault(StrEnum):
    KILL = "`kill -9`s"
    MID_CALL = "Further `kill -9`s, each while a gate's tool ran"
    TELEGRAM_OUT = "Telegram outages"
    SLACK_OUT = "Slack outages"
    HOOKS_OUT = "Outages of the hooks' target"
    POSTGRES_OUT = "PostgreSQL crashes"
    DISK_FULL = "Spells of failing writes"
    LOST_RESPONSE = "Responses lost after a post or a hook call"
    REPEATED = "Updates repeated"
    OVERTAKEN = "Updates overtaken by later ones"


class Way(StrEnum):
    """How a request is closed."""

    PRESS = "press"
    REPLY = "reply"
    API = "api"
    PARENT = "parent"
    CANCEL = "cancel"
    EXPIRY = "expiry"


BOTS = ("polled", "hooked", "slack")  # Telegram by polling and by webhook, and Slack
CHATS_PER_BOT = 16

_KINDS = {"approval": 6, "choice": 3, "steps": 1, "delegated": 4, "call": 2}
# The gateway paces each bot and chat, and takes polled updates one by one. With these shares, a
# second webhook bot and that many chats, it is seldom idle for either reason.
_PLACES = {"polled": 16, "hooked": 32, "hooked-too": 32, "slack": 16, None: 4}
_WAYS = {Way.PRESS: 50, Way.REPLY: 12, Way.API: 24, Way.CANCEL: 7, Way.EXPIRY: 7}
_KILLS_FOR_ONE_IN_MID_CALL = 4


@dataclass(frozen=True)
class Script:
    # Or a "choice", two questions in "steps", a sub-agent's ("delegated"), or a gate's "call".
    kind: str = "approval"
    bot: str | None = None  # with none, each platform's HITL chat gets a card
    ways: tuple[Way, ...] = (Way.PRESS,)  # two of them race
    waits: bool = False  # the asker waits for the answer
    meddled: bool = False  # someone who may not answer presses first
    repeated: bool = False  # its updates are delivered twice, the first one last
    overtaken: bool = False  # its first update is held back until a later one is through
    more_hooks: bool = False  # a command, a callback, and a hook on `hitl:requested`
    stalls: bool = False  # a call is approved, and its tool runs until the gateway is killed


@dataclass(frozen=True)
class Plan:
    seed: int
    requests: int
    kills: int
    outages: int  # of each kind
    longest_outage: float = 2  # seconds that one may go on, once the gateway has felt it
    at_once: int = 48  # requests under way
    replicas: int = 1
    sabotage: str | None = None

    def chance(self, purpose):
        """Each purpose has its own, so that timing cannot change what another one draws."""
        return Random(f"{self.seed} {purpose}")

    def script(self, number):
        draw = self.chance(f"script {number}")
        kind = _pick(draw, _KINDS)
        ways = tuple(_pick(draw, _WAYS) for _ in range(1 + (draw.random() < 0.25)))
        if kind == "delegated":  # it is held for the parent, and so has no card
            return Script(kind, ways=(Way.PARENT, Way.API)[: len(ways)], waits=draw.random() < 0.3)
        if kind == "call":  # its asker cannot set a deadline
            ways = tuple(Way.PRESS if way is Way.EXPIRY else way for way in ways)
            meddled, repeated = draw.random() < 0.1, draw.random() < 0.1
            return Script(kind, draw.choice(BOTS), ways, meddled=meddled, repeated=repeated)
        return Script(
            kind=kind,
            bot=_pick(draw, _PLACES),
            ways=(Way.REPLY,) if kind == "steps" else ways,
            waits=draw.random() < 0.3,
            meddled=draw.random() < 0.1,
            repeated=kind == "steps" or draw.random() < 0.1,
            overtaken=draw.random() < 0.03,
            more_hooks=draw.random() < 0.1,
        )

    def times(self, fault):
        if fault is Fault.MID_CALL:
            return ceil(self.kills / _KILLS_FOR_ONE_IN_MID_CALL)
        return self.kills if fault is Fault.KILL else self.outages

    def faults_by_request(self, faults):
        """Each falls at random within its own share of the run."""
        draw, marks = self.chance("faults"), defaultdict(list)
        for fault in faults:
            times = self.times(fault)
            for share in range(times):
                marks[int((share + draw.random()) * self.requests / times)].append(fault)
        return marks


def _pick(draw, weights):
    return draw.choices(list(weights), list(weights.values()))[0]
