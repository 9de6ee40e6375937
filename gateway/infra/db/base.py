"""What the gateway needs from either database: transactions, and the set of replicas."""

import secrets
from collections.abc import AsyncIterator, Callable, Collection, Iterable
from contextlib import asynccontextmanager
from typing import Protocol, TypeAlias, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from gateway.model.errors import UnavailableError

T = TypeVar("T")

SCANNERS = 3  # how many scans run at once

# What other code calls the connection that it passes on, as only SQL files may import SQLAlchemy.
Db: TypeAlias = Connection

# A check of the database as it is opened. It runs in the transaction that migrates, one process
# at a time. If it raises, nothing changes.
Accept = Callable[[Connection], None]


class Listener(Protocol):
    """What a replica does when it is notified."""

    def wake(self, topics: Iterable[str], queue_names: Iterable[str]) -> None:
        """A change was committed."""

    def wake_all(self) -> None:
        """Notifications may have been missed."""

    def replicas_changed(self) -> None:
        """A replica may have come or gone, or this one may lead other bots than before."""


class ReplicaSet:
    """A gateway that is alone, as on SQLite. `PostgresReplicaSet` is one among several."""

    are_possible = False

    def __init__(self) -> None:
        self.me = secrets.randbits(31)
        self.count = 1
        self.departures = 0  # how often replicas have left, or may have left unseen
        self.problem: str | None = None  # why this one is cut off from the others

    @asynccontextmanager
    async def joined(
        self, key_id: str, bots: Collection[str], listener: Listener
    ) -> AsyncIterator[None]:
        """Be a replica, and offer to lead these bots. Each has one leader at a time."""
        yield

    def leads(self, bot: str) -> bool:
        return True

    def resign(self) -> None:
        """Leave the lead of every bot to the others, for good."""

    def has_gone(self, replica: int) -> bool:
        """Whether its work may be taken over. Ask again, as it can take a while to be sure."""
        return replica != self.me


class Store(Protocol):
    replicas: ReplicaSet

    async def write(self, work: Callable[[Connection], T]) -> T:
        """Run `work` in a transaction, and return once that is durable.

        It runs on another thread and may be run again after a conflict, so it must change
        nothing but the database. If it raises, nothing that it wrote is kept.
        """

    async def read(self, work: Callable[[Connection], T], *, by_key: bool = False) -> T:
        """Run `work` on one consistent view of all that is committed.

        `by_key` is for a few look-ups by key that need not agree with each other. They cost less
        than a transaction would, or on SQLite a hop to another thread.
        """

    async def scan(self, work: Callable[[Connection], T]) -> T:
        """A `read` that may take long. It has threads of its own, so nothing else waits for it."""

    def close(self) -> None: ...


def cause_of(error: Exception) -> str:
    """The driver's first line. SQLAlchemy's own message would quote the statement."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    return str(cause).strip().partition("\n")[0]


def unavailable(error: Exception) -> UnavailableError:
    message = "The database is unavailable. Try again shortly. The gateway's log has the cause."
    return UnavailableError(message, cause=cause_of(error))


def unconfirmed(error: Exception) -> UnavailableError:
    return UnavailableError(
        "The database did not confirm a change, which it may have made. Look before repeating it.",
        cause=cause_of(error),
        detail={"mayHaveTakenEffect": True},
    )
