"""The people whom a visitor can play."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Player:
    name: str
    part: str


OWNER = Player("Ada", "owner")
COLLEAGUE = Player("Cleo", "colleague")
STRANGER = Player("Sam", "stranger")  # in both chats, but not in the gateway's config

CAST = (OWNER, COLLEAGUE, STRANGER)
