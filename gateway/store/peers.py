"""This gateway's place among those that serve one database."""

import secrets
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import asynccontextmanager
from typing import Protocol


class Listener(Protocol):
    def hear(self, topics: Iterable[str], lanes: Iterable[str]) -> None:
        """A change was committed."""

    def catch_up(self) -> None:
        """Changes may have gone unheard."""

    def regroup(self) -> None:
        """A replica may have come or gone, or this one have gained or lost a duty."""


class Peers:
    """A gateway that is alone, as on SQLite. `PostgresPeers` is one among several."""

    are_possible = False

    def __init__(self) -> None:
        self.me = secrets.randbits(31)
        self.count = 1
        self.departures = 0  # how often replicas have left, or may have left unseen
        self.problem: str | None = None  # why this one is cut off from the others

    @asynccontextmanager
    async def joined(
        self, key_id: str, duties: Collection[str], listener: Listener
    ) -> AsyncIterator[None]:
        """Be a replica, and stand for these duties. Each has one leader at a time."""
        yield

    def leads(self, duty: str) -> bool:
        return True

    def resign(self) -> None:
        """Leave every duty to the others, for good."""

    def has_gone(self, replica: int) -> bool:
        """Whether its work may be taken over. Ask again, as it can take a while to be sure."""
        return replica != self.me
