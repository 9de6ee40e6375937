"""`Client` and `AsyncClient`: the plans in `sayso.calls`, each bound to a driver."""

import functools
from collections.abc import Callable, Coroutine
from typing import Any, Generic, ParamSpec, Self, cast

from sayso.calls import (
    agents,
    asking,
    attachments,
    claiming,
    clarifying,
    comments,
    forms,
    grants,
    queue,
    reports,
    secrets,
    sign_in,
    turns,
    waiting,
)
from sayso.drivers import AsyncDriver, BlockingDriver
from sayso.endpoint import RETRY_SECONDS, Endpoint
from sayso.guard import Guard
from sayso.plans import Plan, T

P = ParamSpec("P")


class _Blocking(Generic[P, T]):
    """A method with a plan's signature and docstring, which returns the plan's result."""

    def __init__(self, plan: Callable[P, Plan[T]]) -> None:
        self._plan = plan
        self.__doc__ = plan.__doc__

    def __get__(self, client: "Client", owner: type | None = None) -> Callable[P, T]:
        @functools.wraps(self._plan)
        def method(*args: P.args, **kwargs: P.kwargs) -> T:
            return client._driver.run(self._plan(*args, **kwargs))

        return method


class _Awaited(Generic[P, T]):
    """The same, as a coroutine."""

    def __init__(self, plan: Callable[P, Plan[T]]) -> None:
        self._plan = plan
        self.__doc__ = plan.__doc__

    def __get__(
        self, client: "AsyncClient", owner: type | None = None
    ) -> Callable[P, Coroutine[Any, Any, T]]:
        @functools.wraps(self._plan)
        async def method(*args: P.args, **kwargs: P.kwargs) -> T:
            return await client._driver.run(self._plan(*args, **kwargs))

        return method


class Client:
    """Asks people through a Sayso gateway. Threads may share one.

    `url` and `token` fall back on SAYSO_URL and SAYSO_TOKEN, then on this user's local gateway.
    Once the gateway has been reached, a call keeps trying through `retry_for` seconds of
    outage, and a wait until its request's deadline.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, retry_for: float = RETRY_SECONDS
    ) -> None:
        endpoint = Endpoint.resolve(url, token, retry_for)
        self.url = endpoint.url
        self.requires_approval = Guard(endpoint)
        self._driver = BlockingDriver(endpoint)

    request_approval = _Blocking(asking.request_approval)
    await_approval = _Blocking(asking.await_approval)
    request_question = _Blocking(asking.request_question)
    ask_question = _Blocking(asking.ask_question)
    request_input = cast(forms.RequestsInput, _Blocking(forms.request_input))
    request_sign_in = _Blocking(sign_in.request_sign_in)
    complete_sign_in = _Blocking(sign_in.complete_sign_in)
    clarify = _Blocking(clarifying.clarify)
    ask_user = _Blocking(turns.ask_user)
    reply_to_user = _Blocking(turns.reply_to_user)
    get_secret = _Blocking(secrets.get_secret)
    upload_attachment = _Blocking(attachments.upload_attachment)
    get_attachment = _Blocking(attachments.get_attachment)
    wait = _Blocking(waiting.wait)
    get = _Blocking(queue.get)
    list = _Blocking(queue.list_requests)
    answer = _Blocking(queue.answer)
    comment = _Blocking(comments.comment)
    escalate = _Blocking(queue.escalate)
    reassign = _Blocking(queue.reassign)
    cancel = _Blocking(queue.cancel)
    claim = _Blocking(claiming.claim)
    get_receipt = _Blocking(claiming.get_receipt)
    report_result = _Blocking(claiming.report_result)
    bulk = _Blocking(queue.bulk)
    report = _Blocking(reports.report)
    register_agent = _Blocking(agents.register_agent)
    get_agent = _Blocking(agents.get_agent)
    agent_inbox = _Blocking(agents.agent_inbox)
    answer_agent = _Blocking(agents.answer_agent)
    escalate_agent = _Blocking(agents.escalate_agent)
    end_agent = _Blocking(agents.end_agent)
    request_grant = _Blocking(grants.request_grant)
    await_grant = _Blocking(grants.await_grant)
    check_grant = _Blocking(grants.check_grant)
    list_grants = _Blocking(grants.list_grants)
    get_grant = _Blocking(grants.get_grant)
    grant_declarations = _Blocking(grants.grant_declarations)
    give_grant = _Blocking(grants.give_grant)
    give_allowance = _Blocking(grants.give_allowance)
    extend_grant = _Blocking(grants.extend_grant)
    revoke_grant = _Blocking(grants.revoke_grant)
    end_run = _Blocking(grants.end_run)

    def close(self) -> None:
        self._driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient:
    """`Client` for asyncio: the same arguments and calls, awaited."""

    def __init__(
        self, url: str | None = None, token: str | None = None, *, retry_for: float = RETRY_SECONDS
    ) -> None:
        endpoint = Endpoint.resolve(url, token, retry_for)
        self.url = endpoint.url
        self.requires_approval = Guard(endpoint)
        self._driver = AsyncDriver(endpoint)

    request_approval = _Awaited(asking.request_approval)
    await_approval = _Awaited(asking.await_approval)
    request_question = _Awaited(asking.request_question)
    ask_question = _Awaited(asking.ask_question)
    request_input = cast(forms.AwaitsInput, _Awaited(forms.request_input))
    request_sign_in = _Awaited(sign_in.request_sign_in)
    complete_sign_in = _Awaited(sign_in.complete_sign_in)
    clarify = _Awaited(clarifying.clarify)
    ask_user = _Awaited(turns.ask_user)
    reply_to_user = _Awaited(turns.reply_to_user)
    get_secret = _Awaited(secrets.get_secret)
    upload_attachment = _Awaited(attachments.upload_attachment)
    get_attachment = _Awaited(attachments.get_attachment)
    wait = _Awaited(waiting.wait)
    get = _Awaited(queue.get)
    list = _Awaited(queue.list_requests)
    answer = _Awaited(queue.answer)
    comment = _Awaited(comments.comment)
    escalate = _Awaited(queue.escalate)
    reassign = _Awaited(queue.reassign)
    cancel = _Awaited(queue.cancel)
    claim = _Awaited(claiming.claim)
    get_receipt = _Awaited(claiming.get_receipt)
    report_result = _Awaited(claiming.report_result)
    bulk = _Awaited(queue.bulk)
    report = _Awaited(reports.report)
    register_agent = _Awaited(agents.register_agent)
    get_agent = _Awaited(agents.get_agent)
    agent_inbox = _Awaited(agents.agent_inbox)
    answer_agent = _Awaited(agents.answer_agent)
    escalate_agent = _Awaited(agents.escalate_agent)
    end_agent = _Awaited(agents.end_agent)
    request_grant = _Awaited(grants.request_grant)
    await_grant = _Awaited(grants.await_grant)
    check_grant = _Awaited(grants.check_grant)
    list_grants = _Awaited(grants.list_grants)
    get_grant = _Awaited(grants.get_grant)
    grant_declarations = _Awaited(grants.grant_declarations)
    give_grant = _Awaited(grants.give_grant)
    give_allowance = _Awaited(grants.give_allowance)
    extend_grant = _Awaited(grants.extend_grant)
    revoke_grant = _Awaited(grants.revoke_grant)
    end_run = _Awaited(grants.end_run)

    async def aclose(self) -> None:
        await self._driver.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()
