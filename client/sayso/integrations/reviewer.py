"""The settings that each framework's `Reviewer` takes, and its way to the gateway."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Unpack

from sayso.drivers import aperform, perform
from sayso.endpoint import Endpoint
from sayso.errors import UsageError
from sayso.fields import Answerer, GuardFields
from sayso.integrations.reviewing import Proposal
from sayso.integrations.tool_calls import ToolCall, proposal_for
from sayso.plans import Plan, T

_SET_BY_THE_CALL = ("call", "operation", "idempotency_key")


class ReviewerFields(GuardFields, total=False):
    editable: bool
    """False leaves a person only yes and no, where the framework would also take an edit."""
    on_question: Answerer | None
    """Gives the cards an Ask button, and answers what people ask with it."""


class BaseReviewer:
    producer: ClassVar[str]

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        per_tool: Mapping[str, ReviewerFields] | None = None,
        **fields: Unpack[ReviewerFields],
    ) -> None:
        """`fields` go on every card, and `per_tool` overrides them by the tool's name.

        `url` and `token` fall back as `Client`'s do, but at each use, so that a reviewer can be
        made at import time. Threads and event loops may share one.
        """
        self._url, self._token = url, token
        self._endpoint: Endpoint | None = None
        self._fields, self._per_tool = fields, per_tool or {}
        for given in (fields, *self._per_tool.values()):
            if taken := [name for name in _SET_BY_THE_CALL if name in given]:
                raise UsageError(f"A reviewer takes `{taken[0]}` from each call. Leave it out.")
            if not isinstance(given.get("editable", True), bool):
                raise UsageError("A reviewer's `editable` is True or False.")

    def _propose(self, call: ToolCall) -> Proposal:
        fields: dict[str, Any] = {**self._fields, **self._per_tool.get(call.name, {})}
        if not fields.pop("editable", True):
            call = replace(call, editable=False)
        return proposal_for(call, fields, self.producer)

    def _perform(self, plan: Plan[T]) -> T:
        return perform(self._find_endpoint(), plan)

    async def _aperform(self, plan: Plan[T]) -> T:
        return await aperform(self._find_endpoint(), plan)

    def _find_endpoint(self) -> Endpoint:
        """Kept while it is unchanged, as only one that has been reached outlasts an outage."""
        found, known = Endpoint.resolve(self._url, self._token), self._endpoint
        if known is None or (known.url, known.token) != (found.url, found.token):
            self._endpoint = known = found
        return known
