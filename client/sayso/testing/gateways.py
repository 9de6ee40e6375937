"""The real gateway that a scripted person sits at: one that runs already, or one of its own."""

import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from sayso.errors import UsageError
from sayso.testing.serving import Server

PEOPLE = ({"name": "ada", "owner": True}, {"name": "bob", "owner": True}, {"name": "cleo"})
KEYS_AT_A_TIME = 100


@dataclass(frozen=True)
class Access:
    url: str
    token: str = field(repr=False)
    """The asking key of the code under test."""
    people: Mapping[str, str] = field(repr=False)
    """Each person's key, by name. The first answers unless the script names another."""


class Gateway(Protocol):
    def access_for_a_test(self) -> Access:
        """Raises `UsageError` if there is no gateway to be had."""

    def close(self) -> None: ...


def find_gateway(settings: Mapping[str, Any], folder: Path) -> Gateway:
    # Never SAYSO_URL, which may lead to real people.
    return RunningGateway() if os.environ.get("SAYSO_TEST_URL") else OwnGateway(settings, folder)


class RunningGateway:
    def access_for_a_test(self) -> Access:
        token = os.environ.get("SAYSO_TEST_TOKEN")
        pairs = [it.strip().partition("=") for it in os.getenv("SAYSO_TEST_PEOPLE", "").split(",")]
        if not (token and all(name and key for name, _, key in pairs)):
            raise UsageError(
                "With SAYSO_TEST_URL, set SAYSO_TEST_TOKEN to an asking key of that gateway, and "
                "SAYSO_TEST_PEOPLE to its people's keys, an owner first: ada=KEY,bob=KEY."
            )
        return Access(os.environ["SAYSO_TEST_URL"], token, {name: key for name, _, key in pairs})

    def close(self) -> None:
        """It is not ours to stop."""


class OwnGateway:
    """Each test asks with a key of its own, so it meets no other's requests or idempotency keys."""

    def __init__(self, settings: Mapping[str, Any], folder: Path) -> None:
        self._settings = {"people": PEOPLE, **settings}
        self._server = Server(folder)
        owners_first = sorted(self._settings["people"], key=lambda it: not it.get("owner"))
        self._people = {person["name"]: secrets.token_hex(16) for person in owners_first}
        self._unused_tokens: list[str] = []

    def access_for_a_test(self) -> Access:
        if not self._unused_tokens:
            self._start_with_new_keys()
        return Access(self._server.url, self._unused_tokens.pop(), self._people)

    def close(self) -> None:
        self._server.stop()

    def _start_with_new_keys(self) -> None:
        """Keys are read at start-up alone."""
        tokens = [secrets.token_hex(16) for _ in range(KEYS_AT_A_TIME)]
        keys = [
            *({"name": f"test-{number}", "token": token} for number, token in enumerate(tokens)),
            *(
                {"name": f"person-{number}", "token": token, "person": name}
                for number, (name, token) in enumerate(self._people.items())
            ),
            *self._settings.get("keys", ()),
        ]
        self._server.start({**self._settings, "keys": keys})
        self._unused_tokens = tokens
