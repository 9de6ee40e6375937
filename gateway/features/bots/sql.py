"""Which bot each name stands for, and moving what is stored under a name to another."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass

from sqlalchemy import Column, ColumnElement, Connection, exists, func, literal, select, update

from gateway.infra.db.facts import Facts
from gateway.infra.db.schema import agents, copies, metadata, outbox, requests, sessions, turns
from gateway.infra.db.statements import exclude_replicas, lock_name
from gateway.model.jobs import CARD_JOBS, JobKind
from gateway.model.requests import DeliveryState, Status

_FACT = "bots"
_IS_PENDING = requests.c.status == Status.PENDING.value
_STILL_SERVING = (
    "A bot has a new name, or its name has a new bot, and replicas are serving this database "
    "with the old one. Stop them all first. The database was not changed."
)


@dataclass(frozen=True, slots=True)
class BotIdentity:
    token_digest: str
    id: str | None = None  # `<platform>:<its id there>`, if the platform has said what that is


class Bots:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def known(self) -> dict[str, BotIdentity]:
        """Every bot that has been here, by the name under which its rows are stored."""
        stored = json.loads(Facts(self._db).get(_FACT) or "{}")
        return {name: BotIdentity(**identity) for name, identity in stored.items()}

    def lock_known(self) -> dict[str, BotIdentity]:
        """Replicas may start together, and only the first must move anything."""
        lock_name(self._db, _FACT)
        return self.known()

    def save_known(self, known: Mapping[str, BotIdentity]) -> None:
        stored = {name: asdict(identity) for name, identity in known.items()}
        Facts(self._db).set(_FACT, json.dumps(stored))

    def move_messages(self, old: str, new: str) -> None:
        """Move the rows about messages that only this bot can read or edit. `new` has none."""
        exclude_replicas(self._db, _STILL_SERVING)
        for table in metadata.sorted_tables:
            if "bot" in table.c:
                self._db.execute(update(table).where(table.c.bot == old).values(bot=new))
        on_its_messages = (*CARD_JOBS, JobKind.SUMMARY, JobKind.CLEANUP)
        is_on_its_messages = outbox.c.kind.in_([kind.value for kind in on_its_messages])
        self._swap_prefix(outbox.c.lane, f"chat:{old}:", f"chat:{new}:", is_on_its_messages)
        is_paste = outbox.c.kind == JobKind.PASTE.value
        is_cleanup = outbox.c.kind == JobKind.CLEANUP.value
        self._swap_prefix(outbox.c.lane, f"paste:{old}:", f"paste:{new}:", is_paste)
        self._swap_prefix(outbox.c.target, f"{old}:", f"{new}:", is_paste | is_cleanup)

    def move_addresses(self, old: str, new: str) -> None:
        """Rename the chats where unfinished work will post, other than those of requests."""
        old, new = f"{old}:", f"{new}:"
        notices = (JobKind.ADMISSION, JobKind.ABANDONMENT, JobKind.NOTICE)
        to_a_chat = outbox.c.kind.in_([kind.value for kind in notices])
        is_reply = outbox.c.kind == JobKind.REPLY.value
        is_conversation = sessions.c.origin == "conversation"
        in_a_conversation = turns.c.session_id.in_(select(sessions.c.id).where(is_conversation))
        self._swap_prefix(outbox.c.lane, f"chat:{old}", f"chat:{new}", to_a_chat | is_reply)
        self._swap_prefix(outbox.c.target, old, new, to_a_chat)
        self._swap_prefix(sessions.c.key, old, new, is_conversation)
        # A quote mark inside JSON text is escaped, so nobody's words can match these.
        self._swap_in_json(outbox.c.body, '"chat": "', old, new, is_reply)
        self._swap_in_json(agents.c.record, '"chat":"', old, new)
        self._swap_in_json(sessions.c.record, '"chat":"', old, new, is_conversation)
        self._swap_in_json(sessions.c.record, '"place":"', old, new, is_conversation)
        self._swap_in_json(turns.c.record, '"chat":"', old, new, in_a_conversation)

    def requests_with_no_card_from(self, bots: Collection[str]) -> list[str]:
        """The ids of the requests that wait for people without such a card, oldest first."""
        has_card = exists().where(
            copies.c.request_id == requests.c.id,
            copies.c.stage == requests.c.stage,
            copies.c.bot.in_(bots),
            ~copies.c.on_demand,
        )
        for_people = requests.c.delivery != DeliveryState.HELD.value
        query = select(requests.c.id).where(_IS_PENDING, for_people, ~has_card)
        return list(self._db.scalars(query.order_by(requests.c.seq)))

    def _swap_prefix(
        self, column: Column[str], old: str, new: str, only: ColumnElement[bool]
    ) -> None:
        has_it = func.substr(column, 1, len(old)) == old
        swapped = literal(new).concat(func.substr(column, len(old) + 1))
        self._db.execute(update(column.table).where(has_it, only).values({column: swapped}))

    def _swap_in_json(
        self, column: Column[str], key: str, old: str, new: str, *only: ColumnElement[bool]
    ) -> None:
        has_it = column.contains(key + old, autoescape=True)
        swapped = func.replace(column, key + old, key + new)
        self._db.execute(update(column.table).where(has_it, *only).values({column: swapped}))
