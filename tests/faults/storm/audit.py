"""After the storm: holding the gateway to all that it acknowledged."""

import asyncio
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from enum import StrEnum

import psycopg

from tests.faults.storm.calls import GateCall, Told
from tests.faults.storm.report import Count
from tests.faults.storm.stories import Ending
from tests.faults.storm.waiting import until

_READS_AT_ONCE = 16
_LONGEST_CALMING = 400  # seconds; a hook that has failed five times waits 256
_SECONDS_BETWEEN_LOOKS = 0.2  # each makes a new connection to the database
_CLOSING_STEPS = ("answered", "cancelled", "expired")
_ON_THE_CARD = {
    "approved": "Approved by {}",
    "denied": "Denied by {}",
    "answered": "Answered by {}",
    "replied": "Replied to by {}",
    "closed": "Cancelled by the key ci",
    "expired": "Expired",
}
_OF_A_CALL_ON_THE_CARD = {Told.RESULT: "It ran", Told.UNKNOWN: "The outcome is unknown"}


class Promise(StrEnum):
    REQUEST_KEPT = "every acknowledged request is there, once"
    ANSWER_KEPT = "every acknowledged answer is there"
    ONE_OUTCOME = "each request has one outcome, given by someone who may"
    CARD_TRUE = "every card shows the outcome"
    NO_NOTES = "no search for a duplicate leaves its note"
    HOOK_FIRED = "every hook has fired"
    EVENTS_WHOLE = "the event stream has each event once"
    RUNS_ONCE = "no tool runs twice"
    RUNS_APPROVED = "no tool runs without its approval"
    CALL_TRUE = "a call's agent, record and cards say what became of it"
    RECORD_INTACT = "`sayso audit verify` passes"
    KEEPS_RUNNING = "no fault ends the gateway or damages its database"
    GOES_ON = "nothing is left waiting"


class Audit:
    def __init__(self, storm):
        self.broken = defaultdict(list)  # the evidence, by promise
        self.counts = Counter()
        self._storm = storm

    async def run(self):
        storm = self._storm
        await storm.fleet.serving()
        calm = "every update to be taken, and the outbox to empty"
        await until(self._is_calm, calm, patience=_LONGEST_CALMING)
        fires, stories = storm.target.fires(), iter(storm.stories)

        async def check_some():
            for story in stories:
                await self._check(story, fires)

        await asyncio.gather(*(check_some() for _ in range(_READS_AT_ONCE)))
        self._check_the_whole()
        code, printed = await storm.fleet.replicas[0].run_command("audit", "verify")
        if code != 0:
            self.broken[Promise.RECORD_INTACT].append(printed)

    async def _is_calm(self):
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        if not all(chat.idle for chat in self._storm.chats.values()):
            return False
        return not self._ask_database("SELECT count(*) FROM outbox WHERE due_at IS NOT NULL")

    def _check_the_whole(self):
        asked = self.counts[Count.REQUESTS] = len(self._storm.stories)
        if (stored := self._ask_database("SELECT count(*) FROM requests")) != asked:
            self.broken[Promise.REQUEST_KEPT].append(f"{asked} were asked, {stored} are stored")
        if notes := sum(chat.notes_left() for chat in self._storm.chats.values()):
            self.broken[Promise.NO_NOTES].append(f"{notes} are left")
        for replica in self._storm.fleet.replicas:
            for code in replica.deaths:
                self.broken[Promise.KEEPS_RUNNING].append(f"exit {code}: see {replica.log_path}")
        if (
            not self._storm.database
            and (ok := self._ask_database("PRAGMA integrity_check")) != "ok"
        ):
            self.broken[Promise.KEEPS_RUNNING].append(ok)

    async def _check(self, story, fires):
        def broke(promise, evidence):
            self.broken[promise].append(f"request {story.number}, {story.id}: {evidence}")

        answer = await story.read()
        if answer.status != 200:
            return broke(Promise.REQUEST_KEPT, answer)
        ending = Ending.of(answer.body)
        if ending is None:
            return broke(Promise.ANSWER_KEPT, f"it is pending after {story.tried}")
        if story.waiter:
            await until(story.waiter.done, "a waiter to wake")
        checks = {
            Promise.ONE_OUTCOME: self._check_outcome(story, ending, answer.body),
            Promise.HOOK_FIRED: self._check_hooks(story, ending, fires),
            Promise.CARD_TRUE: await self._check_cards(story, ending, answer.body),
            Promise.EVENTS_WHOLE: await self._check_events(story, ending),
        }
        if isinstance(story, GateCall):
            checks |= self._check_call(story, ending, answer.body)
        for promise, faults in checks.items():
            for evidence in faults:
                broke(promise, evidence)
        return None

    def _check_outcome(self, story, ending, row):
        yield from story.surprises
        if ending not in story.tried:
            yield f"it ended as {ending}, and only {story.tried} were tried"
        if others := [told for told in story.told if told != ending]:
            yield f"it ended as {ending}, but someone was told {others[0]}"
        closings = [step for step in row["timeline"] if step["type"] in _CLOSING_STEPS]
        if len(closings) != 1:
            yield f"it closed as {closings}"

    def _check_call(self, call, ending, row):
        self.counts[Count.CALLS] += 1
        self.counts[Count.RUNS] += len(call.runs)
        self.counts[Count.UNKNOWN] += call.outcome is Told.UNKNOWN
        is_approved = ending.verdict == "approved"
        unapproved = [run for run in call.runs if not (is_approved and run.had_approval)]
        return {
            Promise.RUNS_ONCE: [f"it ran again: {run}" for run in call.runs[1:]],
            Promise.RUNS_APPROVED: [f"it ended as {ending}, with {run}" for run in unapproved],
            Promise.CALL_TRUE: self._check_what_was_told(call, is_approved, row.get("result")),
        }

    def _check_what_was_told(self, call, is_approved, result):
        if not is_approved:
            recorded = Told.NOT_CALLED if result is None else None
        elif result and result.get("unknown"):
            recorded = Told.UNKNOWN
        else:
            recorded = Told.RESULT if result and result["ok"] and call.runs else None
        if call.outcome is not recorded:
            yield f"its agent was told {call.outcome!r}, after {call.runs}, and it has {result}"
        words = _OF_A_CALL_ON_THE_CARD.get(call.outcome)
        if words and not any(words in card.text for card in call.cards()) and call.cards():
            yield f"no card says {words!r}"

    def _check_hooks(self, story, ending, fires):
        decisions = {"responded": ending.verdict}
        if story.script.more_hooks:
            decisions |= {"command": ending.verdict, "callback": ending.verdict, "requested": None}
        for hook, decision in decisions.items():
            fired = fires[hook, story.id]
            self.counts[Count.FIRES] += len(fired)
            self.counts[Count.DUPLICATE_FIRES] += len(fired[1:])
            # A duplicate is the same in every way, its delivery id included.
            if [fire.decision for fire in set(fired)] != [decision]:
                yield f"it ended as {ending.verdict}, and the hook {hook} got {fired}"

    async def _check_cards(self, story, ending, row):
        by_agent = (ending.by or "").startswith("agent:")
        outcome = _ON_THE_CARD[ending.verdict].format("the agent" if by_agent else ending.by)

        def is_true(card):
            return outcome in card.text and not card.is_open

        by_chat, faults = defaultdict(list), []
        for card in story.cards():
            by_chat[card.chat].append(card)
        for each in row["delivery"]["copies"]:
            if each["messageId"] and each["chat"] not in by_chat:
                faults.append(f"there is no card in {each['chat']}")
        for cards in by_chat.values():
            self.counts[Count.CARDS] += len(cards)
            self.counts[Count.duplicates_in(cards[0].platform)] += len(cards) - 1
            untrue = [card for card in cards if not is_true(card)]
            if len(untrue) < len(cards) and cards[0].platform == "telegram":
                await self._touch_strays(untrue)
            faults += [f"{card.chat} shows {card.text!r}" for card in untrue if not is_true(card)]
        return faults

    async def _touch_strays(self, duplicates):
        """A duplicate that Telegram gave no way to find must close once it is touched."""
        for duplicate in duplicates:
            self.counts[Count.STRAYS] += 1
            await duplicate.press("Cancel", by="ada")
            await until(self._is_calm, "a stray duplicate to be edited")

    async def _check_events(self, story, ending):
        events = self._storm.stream.events[story.id]
        expected = [("hitl:requested", None), ("hitl:responded", ending.verdict)]
        if isinstance(story, GateCall) and ending.verdict == "approved":
            expected.append(("hitl:result", "approved"))
        await until(lambda: self._has_had_time(events, expected), "the event stream to catch up")
        return [] if events == expected else [f"the stream gave {events}"]

    def _has_had_time(self, events, expected):
        last = self._storm.stream.events[self._storm.stories[-1].id]
        return len(events) >= len(expected) or len(last) >= 2

    def _ask_database(self, query):
        if self._storm.database:
            connection = psycopg.connect(self._storm.database)
        else:
            (path,) = self._storm.folder.glob("data/*.db")
            connection = sqlite3.connect(path)
        with closing(connection) as db:
            return db.execute(query).fetchone()[0]
