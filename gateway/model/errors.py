"""Everything that a caller can be told went wrong. Each has a stable `code`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_REQUEST_NOTE = "hitlId="


class SaysoError(Exception):
    code = "internal_error"
    status = 500

    def __init__(
        self, message: str, *, param: str | None = None, detail: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.param = param
        self.detail = detail

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it can come back from another process, whatever its constructor takes."""
        return _blank, (type(self), self.message), self.__dict__


def _blank(kind: type[SaysoError], message: str) -> SaysoError:
    return kind.__new__(kind, message)


class TurnedAwayError(SaysoError):
    """The call fails, but its transaction commits, to keep a refusal or a passed deadline."""


class UnauthorizedError(SaysoError):
    code, status = "unauthorized", 401


class ForbiddenError(TurnedAwayError):
    code, status = "forbidden", 403

    def __init__(self, message: str, rule: str, request_id: str | None = None) -> None:
        super().__init__(message, detail={"rule": rule})
        self.rule = rule
        self.request_id = request_id


class NotOfferedError(SaysoError):
    code, status = "not_offered", 403

    def __init__(self, message: str) -> None:
        super().__init__(message, detail={"rule": "not_offered"})


class NotFoundError(SaysoError):
    code, status = "not_found", 404


class NotPendingError(TurnedAwayError):
    code, status = "input_not_pending", 409


class ExpiredError(NotPendingError):
    code, status = "input_request_expired", 410


class ValuesChangedError(TurnedAwayError):
    code, status = "values_changed", 409


class IdempotencyConflictError(SaysoError):
    code, status = "idempotency_conflict", 409


class NotApprovedError(TurnedAwayError):
    code, status = "not_approved", 409


class AlreadyClaimedError(TurnedAwayError):
    code, status = "already_claimed", 409


class OperationMismatchError(TurnedAwayError):
    code, status = "operation_mismatch", 409


class NotClaimedError(SaysoError):
    code, status = "not_claimed", 409


class AlreadyReportedError(SaysoError):
    code, status = "already_reported", 409


class AlreadySupersededError(SaysoError):
    code, status = "already_superseded", 409


class AmbiguousError(SaysoError):
    code, status = "ambiguous_request", 409


class NoNextTierError(SaysoError):
    code, status = "no_next_tier", 409


class AlreadyVotedError(SaysoError):
    code, status = "already_voted", 409


class GrantConflictError(SaysoError):
    code, status = "grant_conflict", 409


class RunEndedError(SaysoError):
    code, status = "run_ended", 409


class SecretUnreadableError(SaysoError):
    code, status = "secret_unreadable", 409


class TooLargeError(SaysoError):
    code, status = "too_large", 413


class InvalidInputError(SaysoError):
    code, status = "invalid_input", 422


class RuleError(SaysoError):
    """The condition of one of the operator's rules cannot be evaluated for a request."""

    code, status = "rule_error", 422

    def __init__(self, rule: str, cause: str) -> None:
        message = f"The rule {rule} cannot judge this request, as {cause}."
        super().__init__(message, detail={"rule": rule})
        self.rule = rule


class InvalidResponseError(SaysoError):
    code, status = "input_response_invalid", 422


class EditRefusedError(InvalidResponseError):
    """The operator's rules would not let anyone approve the edited values."""

    code = "edit_refused"

    def __init__(self, message: str, rule: str | None) -> None:
        super().__init__(message, param="data", detail={"rule": rule})


class NothingInCommonError(InvalidResponseError, TurnedAwayError):
    """An owner approved none of the capabilities that those before them did."""


@dataclass(frozen=True, slots=True)
class DataFault:
    path: tuple[str | int, ...]  # within `data`; empty if it is about all of it
    message: str

    @property
    def field(self) -> str | None:
        return str(self.path[0]) if self.path else None

    @property
    def param(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in self.path)
        return "data" + "".join(steps)

    def __str__(self) -> str:
        return f"{self.param.removeprefix('data.')}: {self.message}" if self.path else self.message


class InvalidDataError(InvalidResponseError):
    """An answer's `data` does not fit its schema."""

    def __init__(self, faults: Sequence[DataFault]) -> None:
        listed = [{"param": it.param, "field": it.field, "message": it.message} for it in faults]
        super().__init__(str(faults[0]), param=faults[0].param, detail={"errors": listed})
        self.faults = faults


class RateLimitedError(SaysoError):
    code, status = "rate_limited", 429


class CommentRefusedError(InvalidInputError, TurnedAwayError):
    pass


class TooManyCommentsError(RateLimitedError, TurnedAwayError):
    pass


class UnavailableError(SaysoError):
    """The database could not be read or written. Trying again may help."""

    code, status = "unavailable", 503

    def __init__(
        self, message: str, *, cause: str = "", detail: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(message, detail=detail)
        self.cause = cause  # it can name the database's host, so it is for the log alone

    def __str__(self) -> str:
        return f"{self.message.partition('.')[0]}: {self.cause}" if self.cause else self.message


class StartupError(Exception):
    """The gateway cannot start. The message names the cause and the fix."""


def mark_with_request(error: BaseException, request_id: str | None) -> None:
    """Note on the error which request it is about, for the log."""
    if request_id:
        error.add_note(_REQUEST_NOTE + request_id)


def marked_request(error: BaseException) -> str | None:
    """The request that an error is about. The first note was made nearest to the fault."""
    notes: list[str] = getattr(error, "__notes__", [])
    return next(
        (note.removeprefix(_REQUEST_NOTE) for note in notes if note.startswith(_REQUEST_NOTE)), None
    )
