"""One request, from its asker's first call to the last thing that anyone does about it."""

import asyncio
from dataclasses import dataclass
from functools import partial
from itertools import count

from tests.faults.storm.chats import title_of
from tests.faults.storm.listeners import MORE_HOOKS_TAG
from tests.faults.storm.plan import Fault, Script, Way
from tests.faults.storm.waiting import until
from tests.support.faults import choices
from tests.support.gateway import OWNERS

_SIDES = ("east", "west")
_LOOKS_BETWEEN_READS = 50


@dataclass(frozen=True)
class Ending:
    verdict: str
    by: str | None
    response: dict | None

    @classmethod
    def of(cls, row):
        """None while the request is pending."""
        outcome = row["outcome"]
        return outcome and cls(outcome["verdict"], row["respondedBy"], row["response"])


class Story:
    """No answer is given again once it has been acknowledged, so a lost one stays lost."""

    def __init__(self, storm, number, script):
        self.number = number
        self.script = script
        self.id = None  # set once the request is acknowledged
        self.tried = []  # the endings that someone had the right to bring about
        self.told = []  # the endings that the API reported, to anyone at any time
        self.surprises = []
        self.waiter = None
        self._storm = storm
        self._draw = storm.plan.chance(f"story {number}")
        self._updates = []

    async def play(self):
        await self.ask()
        await self.answer()

    async def ask(self):
        key = {"Idempotency-Key": f"job-{self.number}"}
        by = self._storm.child if self.script.kind == "delegated" else "ci"
        call = self._storm.fleet.call
        opened = await call("POST", "/v1/requests", self._body(), by=by, headers=key)
        assert opened.status in (200, 201), opened
        self.id = opened.body["hitlId"]
        if self.script.waits:
            self.waiter = self._storm.in_background(self._wait())

    async def answer(self):
        if self.script.meddled and self.script.kind != "steps" and (card := await self.card()):
            await card.press(self._choices()[0][0], by="dan")
        turns = zip(self.script.ways, self._draw.sample(OWNERS, 2), strict=False)
        await asyncio.gather(*(self._close(way, by) for way, by in turns))
        if self.script.repeated:
            await self._repeat_updates()

    def cards(self):
        bots = [self.script.bot] if self.script.bot else self._storm.chats
        return [card for bot in bots for card in self._storm.chats[bot].cards(self.number)]

    async def card(self):
        """Any card that is open, stray duplicates included. None if the request has ended."""
        cards = await self._unless_over(lambda: [c for c in self.cards() if c.is_open], "a card")
        return cards and self._draw.choice(cards)

    async def read(self, query=""):
        return await self._call("GET", query, by="ci")

    def _body(self):
        script, title = self.script, title_of(self.number)
        if script.kind == "delegated":
            return {"kind": "question", "title": title, "questions": [choices("Side?", *_SIDES)]}
        body = {"kind": "question", "title": title, "blocking": script.waits}
        if script.kind == "approval":
            body |= {"kind": "approval", "operation": f"deploy --build {self.number}"}
        elif script.kind == "choice":
            body["questions"] = [choices("Side?", *_SIDES)]
        else:
            body["questions"] = [{"question": "Name?"}, {"question": "Colour?"}]
        if script.bot:
            body["chat"] = self._draw.choice(self._storm.chats[script.bot].addresses)
        if Way.EXPIRY in script.ways:
            body["expiresInMs"] = self._draw.randrange(100, 1500)
            self.tried.append(Ending("expired", None, None))
        if script.more_hooks:
            body |= {"tags": [MORE_HOOKS_TAG], "callback": "callback"}
        return body

    def _choices(self):
        """Each button's label, verdict and response."""
        if self.script.kind in ("approval", "call"):
            approve, deny = {"actionId": "approve"}, {"actionId": "deny"}
            return [("Approve", "approved", approve), ("Deny", "denied", deny)]
        return [(side, "answered", {"answers": [{"selected": [side]}]}) for side in _SIDES]

    async def _close(self, way, by):
        label, verdict, response = self._choices()[(self.number + OWNERS.index(by)) % 2]
        if way is Way.EXPIRY:
            await self._unless_over(lambda: None, "the deadline")
        elif way is Way.CANCEL:
            await self._by_api("/cancel", {}, "ci", Ending("closed", "key:ci", None))
        elif way is Way.PARENT:
            parent = self._storm.parent
            ending = Ending(verdict, f"agent:{parent['agentId']}", response)
            await self._by_api("/answer", response, parent, ending)
        elif way is Way.API:
            # Half do not wait for the card, and so race with its post.
            if self.number % 2 and self.script.kind != "delegated":
                await self.card()
            await self._by_api("/answer", response, by, Ending(verdict, by, response))
        elif card := await self.card():
            if way is Way.PRESS:
                self.tried.append(Ending(verdict, by, response))
                await self._in_chat(card, partial(card.press, label, by))
            else:
                await self._by_reply(card, by)

    async def _by_api(self, path, body, by, ending):
        self.tried.append(ending)
        answer = await self._call("POST", path, body, by=by)
        if answer.status == 200:
            self.told.append(ending)
        elif answer.status not in (409, 410):
            self.surprises.append(f"{path} gave {answer}")

    async def _by_reply(self, card, by):
        text = f"{by} on {self.number}"
        if self.script.kind == "steps":
            await self._in_chat(card, partial(card.reply, "first", by))
            await self._unless_over(lambda: "Question 2 of 2" in card.text, "the next question")
            await self._repeat_updates()  # taken twice, it would answer the second question too
            ending = Ending("answered", by, {"answers": [{"text": "first"}, {"text": text}]})
        elif self.script.kind == "choice":
            ending = Ending("answered", by, {"answers": [{"text": text}]})
        else:
            ending = Ending("replied", by, {"customReply": text})
        self.tried.append(ending)
        await self._in_chat(card, partial(card.reply, text, by))
        if card.platform == "slack":
            await self._unless_over(lambda: not card.is_open, "the reply to be picked up")

    async def _in_chat(self, card, act):
        async def let_another_pass():
            await self._storm.new_story(Script(bot=card.chat.partition(":")[0])).play()
            self._storm.tally[Fault.OVERTAKEN] += 1

        held = self.script.overtaken and card.can_be_overtaken
        self._updates.append((card, await act(let_another_pass if held else None)))

    async def _repeat_updates(self):
        for card, update in reversed(self._updates):
            await card.repeat(update)
            self._storm.tally[Fault.REPEATED] += 1

    async def _wait(self):
        while (answer := await self.read("?wait=60")).status == 200:
            if answer.body["outcome"]:
                return

    async def _unless_over(self, probe, what):
        """Wait for `probe`, but give None once the request is closed or gone."""
        looks = count(1)

        async def found():
            if result := probe():
                return [result]
            if next(looks) % _LOOKS_BETWEEN_READS:
                return None
            answer = await self.read()
            return [None] if answer.status != 200 or answer.body["outcome"] else None

        return (await until(found, f"{what} of request {self.number}, {self.id}"))[0]

    async def _call(self, method, suffix, body=None, *, by):
        answer = await self._storm.fleet.call(
            method, f"/v1/requests/{self.id}{suffix}", body, by=by
        )
        if answer.status == 200 and (ending := Ending.of(answer.body)):
            self.told.append(ending)
        return answer
