"""Slack, through slack-bolt. The library loads only when a bot connects."""

import re
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager

from gateway.model.settings import Bot, ChatSyntax, Server
from gateway.ports.desk import Desk
from gateway.ports.setup import Pairing, Probe, Setup
from gateway.ports.surface import Platform, Surface, UserGroups


def _check_user(user: str) -> str | None:
    if not re.fullmatch(r"[UW][A-Z0-9]{2,20}", user):
        return "A Slack member id looks like U01ADA. Copy it from the person's profile."
    return None


def _check_chat(chat: str) -> str | None:
    if not re.fullmatch(r"[CDGUW][A-Z0-9]{2,20}", chat):
        return "A Slack channel id looks like C01OPS. Copy it from the channel's details."
    return None


def _check_thread(thread: str) -> str | None:
    if not re.fullmatch(r"[0-9]{1,12}\.[0-9]{1,6}", thread):
        return "A Slack thread is named by its first message's ts, such as 1712345678.000100."
    return None


def _check_user_group(group: str) -> str | None:
    if not re.fullmatch(r"S[A-Z0-9]{2,20}", group):
        return "A Slack user group's id looks like S01ONCALL. Copy it from the group's menu."
    return None


def _check_bot(bot: Bot, server: Server) -> Mapping[str, str]:
    if bot.mode == "socket" and not bot.credentials.get("appToken"):
        return {"appToken": "Socket Mode needs an app-level token (xapp-...): set appToken."}
    if bot.mode == "http" and not bot.credentials.get("signingSecret"):
        return {"signingSecret": "Slack signs its HTTP calls: set signingSecret to check them."}
    return {}


def _connect(bot: Bot, server: Server, desk: Desk) -> Surface:
    from adapters.slack.surface import SlackSurface

    return SlackSurface(bot, desk)


def _probe(bot: Bot, server: Server) -> AbstractAsyncContextManager[Probe]:
    from adapters.slack.probe import probing

    return probing(bot)


def _pairing(bot: Bot) -> AbstractAsyncContextManager[Pairing]:
    from adapters.slack.pairing import listening

    return listening(bot)


async def _members_of(bot: Bot, group: str) -> frozenset[str]:
    from adapters.slack.user_groups import members_of

    return await members_of(bot, group)


SLACK = Platform(
    name="slack",
    syntax=ChatSyntax(
        _check_user,
        _check_chat,
        _check_thread,
        command_prefix="/sayso ",
        is_direct=lambda chat: chat.startswith(("U", "W", "D")),
    ),
    default_api_url="https://slack.com/api/",
    modes=("socket", "http"),
    connect=_connect,
    credentials=("appToken", "signingSecret"),
    check=_check_bot,
    user_groups=UserGroups(_check_user_group, _members_of),
    setup=Setup(
        token_source="Slack: create an app from `sayso slack-manifest`, install it, copy xoxb-...",
        owns_token=lambda token: token.startswith("xoxb-"),
        probe=_probe,
        pairing=_pairing,
        asks_for={
            "socket": {"appToken": "App-level token with connections:write (xapp-...)"},
        },
    ),
)
