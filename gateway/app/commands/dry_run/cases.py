"""An asker and its ask, made up or stored, put through what prepares every real request."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from gateway.app.commands.dry_run.records import Records
from gateway.features.grants.logic import holder_of, with_policy_risk
from gateway.features.rules.logic import facts_as_sent
from gateway.flows.prepare_request import RequestBuilder, Worded
from gateway.model.errors import SaysoError
from gateway.model.grants import Grant
from gateway.model.requests import CLAIMABLE_KIND, Request


@dataclass(frozen=True)
class Case:
    builder: RequestBuilder
    worded: Worded
    at: datetime
    stored: Request | None = None

    def blocking(self) -> "Case":
        """As if its asker waited for the answer, so that it has a deadline."""
        redacted = self.worded.redacted.model_copy(update={"blocking": True})
        return replace(self, worded=replace(self.worded, redacted=redacted))

    def edited_to(self, values: dict[str, Any]) -> "Case":
        """As if these had been its editable values from the start."""
        sent = self.worded.sent
        edited = {
            "call": sent.call and sent.call.model_copy(update={"arguments": values}),
            "editable": sent.editable and sent.editable.model_copy(update={"values": values}),
        }
        return replace(self, worded=replace(self.worded, sent=sent.model_copy(update=edited)))

    def outcome(self) -> Request | SaysoError:
        """The request as it would be stored, or why it would be refused."""
        try:
            request = self.builder.resolve("example", self.worded, self.at)
        except SaysoError as refusal:
            return refusal
        if self.stored:  # storing it added those who had started its run
            starters = {"started_by": self.stored.rules.started_by}
            request = replace(request, rules=request.rules.model_copy(update=starters))
        return with_policy_risk(request, self.builder.brain.policy)

    def allowance_for(self, request: Request, records: Records) -> Grant | None:
        """The allowance that would pass the request, so that nobody would be asked."""
        builder, sent, rules = self.builder, self.worded.sent, request.rules
        if request.kind != CLAIMABLE_KIND or rules.denial or builder.older:
            return None
        holder = holder_of(
            builder.asker, builder.agent, sent.agent_id, sent.session_id, sent.run_id
        )
        facts = facts_as_sent(sent, request.context, rules.owner, rules.risk, builder.config)
        return records.allowance_for(request, holder, facts, builder.config)
