"""What a call can raise. None of these is ever an approval.

Each keeps its constructor's arguments in `args`, so it can be pickled out of a worker process.
"""

from collections.abc import Mapping
from typing import Any

from sayso.results import Decision, Request


class SaysoError(Exception):
    """The base of every error raised here."""


class UsageError(SaysoError, ValueError):
    """An argument or setting is wrong, and nothing was sent."""


class GatewayUnreachableError(SaysoError):
    """No Sayso gateway gave an answer."""


class ApiError(SaysoError):
    """The gateway refused the call. `code` is stable, and `param` names the field at fault."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        param: str | None = None,
        detail: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(status, code, message, param, detail)
        self.status = status
        self.code = code
        self.message = message
        self.param = param
        self.detail = detail or {}

    def __str__(self) -> str:
        if faults := [it for it in self.detail.get("errors", ()) if "field" in it]:  # of a form
            return " ".join(f"{fault['param']}: {fault['message']}" for fault in faults)
        if self.param and self.param not in self.message:
            return f"{self.param}: {self.message}"
        return self.message


class UnauthorizedError(ApiError):
    """The token is missing, wrong or revoked."""


class ForbiddenError(ApiError):
    """This credential may not do that. `detail["rule"]` names the rule, where one refused."""


class NotFoundError(ApiError):
    """It does not exist, or this credential may not read it."""


class ConflictError(ApiError):
    """The request is already closed, or its idempotency key was used with another body."""


class RequestExpiredError(ApiError):
    """The answer came after the deadline."""


class InvalidInputError(ApiError):
    """The request or answer is malformed, or past a limit."""


class RateLimitedError(ApiError):
    """This credential has asked, or has pending, as much as it may."""


ERROR_BY_STATUS: Mapping[int, type[ApiError]] = {
    401: UnauthorizedError,
    403: ForbiddenError,
    404: NotFoundError,
    409: ConflictError,
    410: RequestExpiredError,
    413: InvalidInputError,
    422: InvalidInputError,
    429: RateLimitedError,
}


class ApprovalCancelledError(SaysoError):
    """The request closed with no decision. `reason` starts with `expired:` or `cancelled:`.

    For a question or a form that one of the operator's rules denied, it starts with `denied:`.
    """

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.request = request
        self.expired = request.status == "expired"
        given = request.outcome.quote if request.outcome else None
        fallback = "nobody answered in time" if self.expired else "no reason was given"
        ending = "denied" if request.verdict == "denied" else request.status
        self.reason = f"{ending}: {given or fallback}"

    def __str__(self) -> str:
        return self.reason


class WaitTimeoutError(SaysoError, TimeoutError):
    """The caller's own `timeout` passed. The request is still pending."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.request = request

    def __str__(self) -> str:
        return f"Request {self.request.hitl_id} is still pending. Wait again, or cancel it."


class NotApprovedError(SaysoError):
    """A function under `requires_approval` did not run, as the verdict was not `approved`."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        return f"Not approved: {self.decision.summary}"


class CallChangedError(SaysoError):
    """A function under `requires_approval` did not run, as its arguments changed meanwhile."""


class AlreadyResumedError(SaysoError):
    """An agent's paused step was resumed before, so its approval is spent and nothing ran now."""

    def __init__(self, request: Request | None) -> None:
        super().__init__(request)
        self.request = request

    def __str__(self) -> str:
        request = self.request
        if request is None:
            return (
                "This step was resumed before and may have taken effect, so it was not run again. "
                "If it must be, start a new run."
            )
        return (
            f"The approval {request.hitl_id} ({request.title!r}) has been used already "
            f"({request.result or 'no result yet'}), so the call was not run again. "
            "If it must be, start a new run."
        )


class InvalidReceiptError(SaysoError):
    """A receipt is not genuine, or is not for this work. `reason` names the check that failed."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message


def error_fields(error: SaysoError) -> dict[str, object]:
    """The error as JSON, shaped like the gateway's own."""
    fields: dict[str, object] = {"code": "usage", "message": str(error)}
    if isinstance(error, ApiError):
        fields |= {"code": error.code, "param": error.param, "detail": error.detail}
    elif isinstance(error, GatewayUnreachableError):
        fields["code"] = "unreachable"
    elif isinstance(error, InvalidReceiptError):
        fields |= {"code": "invalid_receipt", "detail": {"reason": error.reason}}
    return fields
