"""One call's HTTP: what to send, what the reply means, and whether to try again."""

import io
import json
import logging
import random
import time
from typing import Any

import httpx

from sayso.endpoint import Endpoint
from sayso.errors import ERROR_BY_STATUS, ApiError, GatewayUnreachableError, UsageError
from sayso.plans import Call
from sayso.proxies import proxy_for
from sayso.results import Json

log = logging.getLogger("sayso")

CONNECT_SECONDS = 5.0
REPLY_SECONDS = 20.0
SHORTEST_REPLY_SECONDS = 5.0
FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 2.0

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


class Exchange:
    def __init__(self, endpoint: Endpoint, call: Call) -> None:
        self._endpoint = endpoint
        self._call = call
        self._pause = FIRST_PAUSE_SECONDS
        self._give_up_at = call.give_up_at or time.monotonic() + call.wait + endpoint.retry_for
        self._maybe_applied = False

    def request(self, http: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        call = self._call
        headers = {"Content-Type": "application/json"} if call.body is not None else {}
        if call.idempotency_key is not None:
            headers["Idempotency-Key"] = call.idempotency_key
        return http.build_request(
            call.method,
            call.path,
            params={**call.params, "wait": call.wait} if call.wait else call.params,
            content=None if call.body is None else _encode(call.body),
            files=None if call.file is None else {"file": _in_pieces(*call.file)},
            headers=headers,
            timeout=self._timeout(),
        )

    def _timeout(self) -> httpx.Timeout:
        reply = self._call.wait + self._call.takes + REPLY_SECONDS
        if self._call.give_up_at is not None:
            left = max(self._call.give_up_at - time.monotonic(), 0)
            reply = min(reply, left + SHORTEST_REPLY_SECONDS)
        return httpx.Timeout(reply, connect=min(reply, CONNECT_SECONDS))

    def read(self, response: httpx.Response) -> Json:
        """Return the reply's JSON or raise the refusal. An `httpx.HTTPError` may pass in time."""
        self._endpoint.reached = True
        if response.is_server_error:
            response.raise_for_status()
        body = _file_in(response) if self._call.downloads else _decode(response)
        if response.is_success and body is not None:
            return body
        if refusal := _refusal_in(response):
            if refusal.status == httpx.codes.UNAUTHORIZED:
                refusal.message = self._explain_unauthorized()
            raise refusal
        raise GatewayUnreachableError(
            f"{self._endpoint.url} answered HTTP {response.status_code}, and not as Sayso does. "
            "Check SAYSO_URL, and any proxy in between."
        )

    def _explain_unauthorized(self) -> str:
        url = self._endpoint.url
        if self._endpoint.token:
            return f"{url} does not accept this token: it is wrong or revoked. Check SAYSO_TOKEN."
        return f"{url} needs a token. Set SAYSO_TOKEN to one of the `keys` in its config."

    def pause_after(self, failure: httpx.HTTPError) -> float:
        """Return the seconds to pause before the next try, or raise if there is to be none."""
        if not isinstance(failure, _NEVER_SENT):
            self._endpoint.reached = True
            self._maybe_applied |= self._call.method == "POST" and not _was_turned_away(failure)
        left = self._give_up_at - time.monotonic()
        safe_to_repeat = self._call.repeatable or not self._maybe_applied
        if not (self._endpoint.reached and safe_to_repeat and left > 0):
            raise self._unreachable(failure) from failure
        if self._pause == FIRST_PAUSE_SECONDS:
            log.info("The gateway is not answering (%s). Trying again.", _describe(failure))
        pause, self._pause = self._pause, min(self._pause * 2, LONGEST_PAUSE_SECONDS)
        # The jitter keeps every waiter from returning at the same instant after a restart.
        return min(pause * random.uniform(0.5, 1), left)

    def _unreachable(self, failure: httpx.HTTPError) -> GatewayUnreachableError:
        if self._maybe_applied:
            advice = "The call may have taken effect: look with `sayso list` before repeating it."
        elif proxy_for(self._endpoint.url):
            advice = "It is called through a proxy. Check both, or add its host to NO_PROXY."
        else:
            advice = "Start it with `sayso serve`, or set SAYSO_URL to where it runs."
        return GatewayUnreachableError(
            f"Cannot reach the gateway at {self._endpoint.url} ({_describe(failure)}). {advice}"
        )


def _encode(body: Json) -> bytes:
    try:
        return json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise UsageError(f"A field cannot be sent as JSON: {error}.") from error


def _in_pieces(name: str, content: bytes) -> tuple[str, io.BytesIO]:
    """The timeout is then for each piece, so a large file gets through a slow line."""
    return name, io.BytesIO(content)


def _file_in(response: httpx.Response) -> dict[str, Any] | None:
    """None for a page that something else answered with, such as a proxy's login form."""
    return {"content": response.content} if "Content-Disposition" in response.headers else None


def _decode(response: httpx.Response) -> dict[str, Any] | None:
    if response.status_code == httpx.codes.NO_CONTENT:
        return {}
    try:
        body = response.json()
    except ValueError:
        return None
    return body if isinstance(body, dict) else None


def _refusal_in(response: httpx.Response) -> ApiError | None:
    error = (_decode(response) or {}).get("error")
    if not isinstance(error, dict) or "code" not in error or "message" not in error:
        return None
    status = response.status_code
    kind = ERROR_BY_STATUS.get(status, ApiError)
    return kind(status, error["code"], error["message"], error.get("param"), error.get("detail"))


def _was_turned_away(failure: httpx.HTTPError) -> bool:
    """The gateway itself said that it could not reach its database, and changed nothing."""
    if not isinstance(failure, httpx.HTTPStatusError):
        return False
    refusal = _refusal_in(failure.response)
    if refusal is None or refusal.code != "unavailable":
        return False
    return not refusal.detail.get("mayHaveTakenEffect")


def _describe(failure: httpx.HTTPError) -> str:
    if isinstance(failure, httpx.HTTPStatusError):
        return str(_refusal_in(failure.response) or f"HTTP {failure.response.status_code}")
    return str(failure).rstrip(".") or type(failure).__name__
