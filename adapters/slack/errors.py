"""Slack's errors in the outbox's terms. Only codes and pointers are quoted, never a body."""

import re

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from adapters.slack.error_codes import BAD_DRAWING, BAD_TOKEN, LASTING, NOT_PERMITTED, RATE_LIMITED
from gateway.ports.failures import DeliveryError, NotNowError, RefusedError

OPEN_SOCKET = "apps.connections.open"
DEFAULT_RETRY_AFTER = 30.0

# Cards get through without these, so being denied one does not hold the queue.
DISPENSABLE = (
    "files.",
    "conversations.join",
    "conversations.leave",
    "conversations.history",
    "conversations.replies",
    "usergroups.",
)

FIXES = {
    "not_in_channel": "Invite the bot to the channel.",
    "channel_not_found": "Check the channel's id and, if it is private, invite the bot.",
    "is_archived": "Unarchive the channel, or use another.",
    "messages_tab_disabled": "Turn on the Messages tab in the app's App Home settings.",
    "user_not_found": "Check the person's member id.",
    "user_disabled": "That person's account is deactivated.",
    "restricted_action": "The workspace's settings keep the bot from posting there.",
    "restricted_action_read_only_channel": "Let the bot post in the channel, or use another.",
    "restricted_action_thread_only_channel": "Name one of the channel's threads, or use another.",
    "ekm_access_denied": "An admin has turned off messages to this channel.",
    "accesslimited": "Add this machine's address to the app's allowed IP address ranges.",
    "message_limit_exceeded": "The workspace is over its plan's limit on messages.",
    "no_such_subteam": "Check the user group's id.",
    "plan_upgrade_required": "User groups need a paid Slack plan.",
}


class TokenError(DeliveryError):
    """Slack does not accept the token. Work stays queued until an operator replaces it."""


class ScopeError(DeliveryError):
    """The app lacks a scope that it cannot do without. Work stays queued until it is granted."""


class SlackRefusedError(RefusedError):
    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class DrawingError(SlackRefusedError):
    """Slack would not take the content as we drew it."""


def translate(method: str, error: Exception) -> DeliveryError:
    response = error.response if isinstance(error, SlackApiError) else None
    if not isinstance(response, AsyncSlackResponse):
        return DeliveryError(f"Slack did not answer {method} ({type(error).__name__}).")
    body = response.data if isinstance(response.data, dict) else {}
    # This is how conversations.leave says it.
    code = "not_in_channel" if body.get("not_in_channel") else str(body.get("error") or "")
    if response.status_code == 429 or code in RATE_LIMITED:
        return NotNowError(f"Slack asks us to slow down on {method}.", _retry_after(response))
    if response.status_code >= 500 or not code:
        return DeliveryError(f"Slack failed on {method} ({code or response.status_code}).")

    refused = f"Slack refused {method} ({code})."
    if code in BAD_TOKEN or code in NOT_PERMITTED:
        return _access_error(method, code, str(body.get("needed", "that this call needs")))
    if code in BAD_DRAWING:
        pointers = re.findall(r"json-pointer:([\w/]*)", str(body.get("response_metadata")))
        return DrawingError(" ".join([refused, *pointers]), code)
    explained = f"{refused} {FIXES.get(code, '')}".strip()
    return SlackRefusedError(explained, code) if code in LASTING else DeliveryError(explained)


def _access_error(method: str, code: str, scope: str) -> DeliveryError:
    if method == OPEN_SOCKET:
        return TokenError(
            f"Slack refused the app token ({code}). Set appToken to an app-level token "
            "(xapp-...) with the connections:write scope."
        )
    denied = f"Slack refused {method} ({code}). Add the scope {scope} and reinstall the app."
    if code in NOT_PERMITTED and method.startswith(DISPENSABLE):
        return SlackRefusedError(denied, code)
    if code == "missing_scope":
        return ScopeError(denied)
    return TokenError(
        f"Slack refused the bot token ({code}). Set token to the app's Bot User OAuth Token "
        "(xoxb-...)."
    )


def _retry_after(response: AsyncSlackResponse) -> float:
    seconds = str(response.headers.get("Retry-After", ""))
    return float(seconds) if seconds.isdecimal() else DEFAULT_RETRY_AFTER
