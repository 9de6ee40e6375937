"""Opening a request exactly once, and taking it back if its asker stops waiting."""

import secrets
import time
from collections.abc import Mapping
from typing import Any

from sayso.calls.attachments import with_files_uploaded
from sayso.calls.queue import request_path
from sayso.calls.waiting import wait
from sayso.errors import InvalidInputError, SaysoError, UsageError
from sayso.exchange import log
from sayso.fields import Answerer, Watcher, to_wire
from sayso.plans import Call, Plan, fetch
from sayso.results import Decision, Request

WITHDRAW_SECONDS = 5


class Opening:
    """A request to open. Sending it again returns the same request, and makes no second card."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._body = to_wire(fields)
        key = self._body.pop("idempotencyKey", None)
        # Whoever names a key means to come back for the same card after an interruption.
        self.withdraws = key is None
        self._key = secrets.token_urlsafe(18) if key is None else _checked(key)

    def send(self, blocking: bool, give_up_at: float | None = None) -> Plan[Request]:
        self._body = yield from with_files_uploaded(self._body)
        try:
            return (yield from self._post({"blocking": blocking, **self._body}, give_up_at))
        except InvalidInputError as error:
            if error.param != "blocking" or "blocking" in self._body:
                raise
        # A model's token may not set `blocking`, and nothing in a token says whose it is.
        return (yield from self._post(self._body, give_up_at))

    def send_and_wait(
        self, on_update: Watcher | None = None, on_question: Answerer | None = None
    ) -> Plan[Decision]:
        if on_question:
            self._body.setdefault("answersQuestions", True)
        # Before the `try`: an interrupted upload has opened nothing to withdraw.
        self._body = yield from with_files_uploaded(self._body)
        opened = None
        try:
            opened = yield from self.send(blocking=True)
            return (yield from wait(opened, on_update=on_update, on_question=on_question))
        except (SaysoError, GeneratorExit):
            raise
        except BaseException:
            if self.withdraws:
                yield from self._withdraw(opened, on_update)
            raise

    def _post(self, body: Mapping[str, Any], give_up_at: float | None) -> Plan[Request]:
        call = Call("POST", "/v1/requests", body, idempotency_key=self._key, give_up_at=give_up_at)
        return fetch(call, Request.from_json)

    def _withdraw(self, opened: Request | None, on_update: Watcher | None) -> Plan[None]:
        give_up_at = time.monotonic() + WITHDRAW_SECONDS
        try:
            if opened is None:
                # The first try may have arrived. Repeating it is the only way to learn its id.
                opened = yield from self.send(blocking=True, give_up_at=give_up_at)
            body = {"reason": "The asker stopped waiting."}
            call = Call("POST", f"{request_path(opened)}/cancel", body, give_up_at=give_up_at)
            withdrawn = yield from fetch(call, Request.from_json)
        except SaysoError as error:
            name = "the request" if opened is None else opened.hitl_id
            log.warning("Could not withdraw %s: %s", name, error)
        else:
            if on_update:
                on_update(withdrawn)


def _checked(key: object) -> str:
    if isinstance(key, str) and key.strip() and key.isascii() and key.isprintable():
        return key.strip()
    raise UsageError("An idempotency key must be printable ASCII text, and not empty.")
