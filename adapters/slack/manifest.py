"""All that Sayso asks of a Slack app: the one list of its scopes and events, as a manifest."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

DEFAULT_NAME = "Sayso"
LONGEST_NAME = 35


@dataclass(frozen=True)
class Scope:
    name: str
    purpose: str
    events: tuple[str, ...] = ()  # those that it allows, of which we need each
    optional: bool = False  # every card and answer gets through without it


SCOPES = (
    Scope("chat:write", "posting cards and private notices"),
    Scope("im:write", "posting cards in DMs"),
    Scope("channels:history", "hearing replies in public channels", ("message.channels",)),
    Scope("groups:history", "hearing replies in private channels", ("message.groups",)),
    Scope("im:history", "hearing replies and commands in DMs", ("message.im",)),
    Scope("channels:read", "hearing of invitations to public channels", ("member_joined_channel",)),
    Scope(
        "groups:read",
        "hearing of invitations to private channels, and of their new ids",
        ("member_joined_channel", "channel_id_changed"),
    ),
    Scope("channels:join", "joining a public channel that a card is sent to", optional=True),
    Scope("channels:manage", "leaving a public channel that is not admitted", optional=True),
    Scope("groups:write", "leaving a private channel that is not admitted", optional=True),
    Scope("files:write", "sending long text as a file, not as several messages", optional=True),
    Scope("commands", "the /sayso command", optional=True),
    Scope("usergroups:read", "following a user group in the config's `groups`", optional=True),
)
# The Home tab's event needs no scope.
EVENTS = (*dict.fromkeys(event for scope in SCOPES for event in scope.events), "app_home_opened")


def manifest(name: str, request_url: str | None) -> dict[str, Any]:
    """With no `request_url`, it is for Socket Mode."""
    called_at = {"request_url": request_url} if request_url else {}
    command = {
        "command": "/sayso",
        "description": "Sign in to the inbox, decide what waits for you, or say that you are away",
        "usage_hint": "id | login | pending | away 7d | back | clarify | new | help",
        **({"url": request_url} if request_url else {}),
    }
    return {
        "display_information": {"name": name},
        "features": {
            "bot_user": {"display_name": _bot_name(name)},
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "slash_commands": [command],
        },
        "oauth_config": {"scopes": {"bot": [scope.name for scope in SCOPES]}},
        "settings": {
            "event_subscriptions": {**called_at, "bot_events": list(EVENTS)},
            "interactivity": {"is_enabled": True, **called_at},
            "socket_mode_enabled": not request_url,
            "token_rotation_enabled": False,
        },
    }


def _bot_name(app_name: str) -> str:
    """Slack makes a username of it, and refuses a manifest in which it cannot."""
    unaccented = unicodedata.normalize("NFKD", app_name)
    name = " ".join(re.sub(r"[^A-Za-z0-9._ -]", "", unaccented).split()).lstrip("._- ")
    return name[:LONGEST_NAME] or DEFAULT_NAME
