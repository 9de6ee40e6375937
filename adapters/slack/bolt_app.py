"""A Bolt app that loses nothing and reads no setting but ours."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.web.async_client import AsyncWebClient

from adapters.slack.logs import describe, sdk_log

log = logging.getLogger(__name__)

# Bolt reads these unasked, and turns OAuth on when it sees the first two.
AMBIENT = ("SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET", "SLACK_BOT_TOKEN", "SLACK_VERIFICATION_TOKEN")


def build_app(bot: str) -> AsyncApp:
    """It only routes. It holds no token, and trusts its caller to have checked the signature."""

    async def report(error: Exception) -> None:
        log.error("Bot %s left an update unacknowledged: %s", bot, describe(error))

    with _hidden(AMBIENT):
        app = AsyncApp(
            name=sdk_log.name,
            logger=sdk_log,
            client=AsyncWebClient(logger=sdk_log),
            authorize=_authorize,
            signing_secret="",
            request_verification_enabled=False,
            # By default an event is acked first, and lost if its listener then fails.
            process_before_response=True,
        )
    app.error(report)
    return app


async def _authorize(enterprise_id: str | None, team_id: str | None) -> AuthorizeResult:
    """Bolt's own check calls `auth.test`, and acks and drops the update if that fails."""
    return AuthorizeResult(enterprise_id=enterprise_id, team_id=team_id)


@contextmanager
def _hidden(variables: tuple[str, ...]) -> Iterator[None]:
    hidden = {name: os.environ.pop(name) for name in variables if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)
