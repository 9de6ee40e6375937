"""Admissions: an owner says whether a bot may stay in a chat. Only the gateway opens one."""

from gateway.kinds.approval import Approval
from gateway.model.effects import Effect, SettleAdmission
from gateway.model.requests import Closure, Request
from gateway.model.responses import Verdict


class Admission(Approval):
    name = "admission"
    in_words = "admission"
    askable = False

    def effects(self, request: Request, closure: Closure) -> tuple[Effect, ...]:
        return (SettleAdmission(admitted=closure.outcome.verdict is Verdict.APPROVED),)
