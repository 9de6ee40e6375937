"""A person who watches one asking key's requests, and answers them by the script."""

import textwrap
import threading
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import takewhile
from typing import Self

from sayso.clients import Client
from sayso.errors import ConflictError, SaysoError, UsageError
from sayso.results import Request
from sayso.testing.gateways import Access
from sayso.testing.script import Line, Script, card_text

LOOK_EVERY_SECONDS = 0.03


class ScriptedPerson(Script):
    """Answers on a thread of its own, with a person's key, so the gateway's rules all apply."""

    def __init__(self, access: Access) -> None:
        super().__init__()
        self.url, self.token = access.url, access.token
        self._asker = Client(access.url, access.token, retry_for=0)
        self._people = {
            name: Client(access.url, token, retry_for=0) for name, token in access.people.items()
        }
        self._earlier: set[str] = set()
        self._seen: list[str] = []
        self._problems: list[str] = []
        self._looking = threading.Lock()
        self._leaving = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="sayso-person", daemon=True)

    def __enter__(self) -> Self:
        self._earlier = {request.hitl_id for request in self._asker.list(sort="newest")}
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._leaving.set()
        self._thread.join()
        with suppress(SaysoError):  # if the gateway has gone, `problems` has said so
            self._tidy_up()
        for client in (self._asker, *self._people.values()):
            client.close()

    @property
    def asked(self) -> list[Request]:
        """What has been asked so far, in order, each as it stands now."""
        self._look()
        return [self._asker.get(hitl_id) for hitl_id in self._seen]

    def problems(self) -> list[str]:
        """Every departure from the script. Call it once the code under test has finished."""
        self._look()
        never_asked = [f"Sayso: nothing was asked for {line}." for line in self._lines]
        return [*self._problems, *never_asked]

    def _watch(self) -> None:
        while not self._leaving.wait(LOOK_EVERY_SECONDS):
            self._look()

    def _look(self) -> None:
        with self._looking:
            try:
                for request in self._requests():
                    if request.hitl_id not in self._seen and _has_reached_people(request):
                        self._seen.append(request.hitl_id)
                        self._meet(self._asker.get(request))
            except SaysoError as error:
                if (problem := f"Sayso: the test gateway failed. {error}") not in self._problems:
                    self._problems.append(problem)

    def _requests(self) -> list[Request]:
        """Since the test began. Closed ones too, as one may expire between two looks."""
        recent = takewhile(lambda it: it.hitl_id not in self._earlier, self._newest_first())
        return list(recent)[::-1]

    def _newest_first(self) -> Iterator[Request]:
        page = self._asker.list(sort="newest")
        yield from page
        while page.next_cursor:
            page = self._asker.list(sort="newest", cursor=page.next_cursor)
            yield from page

    def _meet(self, request: Request) -> None:
        line = None
        try:
            line = next((line for line in self._lines if line.fits(request)), None)
            if line is not None:
                self._lines.remove(line)
                self._act(line, request)
        except SaysoError as error:
            self._give_up(request, f"{line} was refused. {error}")
        except Exception as error:  # from what the test passed, and this thread must go on
            self._give_up(request, f"the script raised {error!r}")
        else:
            if line is None:
                left = ", ".join(map(str, self._lines)) or "nothing"
                self._give_up(request, f"the script has no line for this (left: {left})")

    def _act(self, line: Line, request: Request) -> None:
        names = [line.by] if isinstance(line.by, str) else line.by or list(self._people)[:1]
        for name in names:
            if name not in self._people:
                raise UsageError(f"There is no {name!r}, only {', '.join(self._people)}.")
            latest = line.move(self._people[name], request)
        if isinstance(latest, Request) and latest.pending:
            raise UsageError(f"It is still {latest.summary}. Name more people with `by=[...]`.")

    def _give_up(self, request: Request, why: str) -> None:
        """Cancelling it frees the code under test, which would otherwise wait for days."""
        card = textwrap.indent(card_text(request), "    ")
        self._problems.append(f"Sayso: {why.rstrip('.')}. The {request.kind} was:\n{card}")
        with suppress(ConflictError):
            self._asker.cancel(request, "It departed from the test's script.")

    def _tidy_up(self) -> None:
        owner = next(iter(self._people.values()))
        for request in self._requests():
            with suppress(ConflictError):
                if request.pending:
                    self._asker.cancel(request, "The test has ended.")
                elif request.grant_id:  # a role's grant would otherwise reach the next test
                    owner.revoke_grant(request.grant_id)


def _has_reached_people(request: Request) -> bool:
    """Not one that a parent holds, or that a machine or a grant has answered."""
    outcome = request.outcome
    if outcome is None:
        return request.deliver_at is None or request.deliver_at <= datetime.now(UTC)
    return request.status != "answered" or outcome.timed_out
