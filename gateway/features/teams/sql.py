"""Finding the waiting requests that a change can touch, and what is noted of each change."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass

from sqlalchemy import (
    ColumnElement,
    Connection,
    delete,
    exists,
    func,
    literal_column,
    select,
    true,
    update,
)

from gateway.core.sql.requests import SELECT_REQUESTS, request_from
from gateway.infra.db.facts import Facts
from gateway.infra.db.schema import copies, out_of_reach, requests
from gateway.infra.db.statements import lock_name, upsertable
from gateway.model.chats import Chat
from gateway.model.requests import Request, Status

_TEAM = "team in force"
_ACCOUNT_HOLDERS = "account holders"
_IS_PENDING = requests.c.status == Status.PENDING.value
_FOLLOWS_CONFIG = requests.c.follows_config == literal_column("true")  # as in its partial index


@dataclass(frozen=True, slots=True)
class TeamInForce:
    digest: str
    replica: int  # one that has this config


class Team:
    def __init__(self, db: Connection) -> None:
        self._db = db
        self._facts = Facts(db)

    def in_force(self) -> TeamInForce | None:
        stored = self._facts.get(_TEAM)
        return TeamInForce(**json.loads(stored)) if stored else None

    def lock_in_force(self) -> TeamInForce | None:
        lock_name(self._db, _TEAM)
        return self.in_force()

    def put_in_force(self, team: TeamInForce) -> None:
        self._facts.set(_TEAM, json.dumps(asdict(team)))

    def account_holders(self) -> set[tuple[Chat, str, bool]] | None:
        """As they were when the waiting requests last followed the config."""
        stored = self._facts.get(_ACCOUNT_HOLDERS)
        if stored is None:
            return None
        return {(Chat.parse(chat), name, owner) for chat, name, owner in json.loads(stored)}

    def save_account_holders(self, holders: Collection[tuple[Chat, str, bool]]) -> None:
        rows = sorted((str(chat), name, owner) for chat, name, owner in holders)
        self._facts.set(_ACCOUNT_HOLDERS, json.dumps(rows))


class WaitingRequests:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def following_config(self, after: int, most: int) -> dict[int, str]:
        """Their ids by `seq`, oldest first."""
        query = select(requests.c.seq, requests.c.id).where(_FOLLOWS_CONFIG, requests.c.seq > after)
        rows = self._db.execute(query.order_by(requests.c.seq).limit(most))
        return {row.seq: row.id for row in rows}

    def others_shown_in(self, chats: Collection[Chat]) -> list[str]:
        """The ids of the other waiting requests that have a card in one of these chats."""
        return self._others_with_a_card(chats, true())

    def others_detoured_to(self, chats: Collection[Chat]) -> list[str]:
        """Those of them whose card was meant for another chat."""
        return self._others_with_a_card(chats, copies.c.detour.is_not(None))

    def others_naming_people(self) -> list[str]:
        """The ids of the other waiting requests that have a card which says whom it waits for."""
        naming = exists().where(copies.c.request_id == requests.c.id, copies.c.awaited.is_not(None))
        query = select(requests.c.id).where(_IS_PENDING, ~_FOLLOWS_CONFIG, naming)
        return list(self._db.scalars(query))

    def _others_with_a_card(self, chats: Collection[Chat], such: ColumnElement[bool]) -> list[str]:
        found: set[str] = set()
        for chat in chats:
            in_chat = (copies.c.bot == chat.bot, copies.c.chat == chat.id, such)
            query = select(requests.c.id).select_from(copies.join(requests))
            found.update(self._db.scalars(query.where(*in_chat, _IS_PENDING, ~_FOLLOWS_CONFIG)))
        return sorted(found)


class StuckRequests:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, request_id: str) -> bool:
        """False if it was stuck already."""
        row = upsertable(self._db, out_of_reach).values(request_id=request_id, told=False)
        added = self._db.execute(row.on_conflict_do_nothing().returning(out_of_reach.c.request_id))
        return added.first() is not None

    def remove(self, request_id: str) -> bool:
        """False if it was not stuck."""
        query = delete(out_of_reach).where(out_of_reach.c.request_id == request_id)
        return self._db.execute(query).rowcount == 1

    def take_untold(self) -> list[str]:
        """The ids of those that the owners have not heard of. Only one replica gets each."""
        query = update(out_of_reach).where(~out_of_reach.c.told).values(told=True)
        return sorted(self._db.scalars(query.returning(out_of_reach.c.request_id)))

    def count(self) -> int:
        return self._db.scalar(select(func.count()).select_from(out_of_reach)) or 0

    def oldest(self, most: int) -> list[Request]:
        stuck = requests.c.id.in_(select(out_of_reach.c.request_id))
        query = SELECT_REQUESTS.where(stuck).order_by(requests.c.seq).limit(most)
        return [request_from(row) for row in self._db.execute(query)]
