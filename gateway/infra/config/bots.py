"""The `bots` and `chats` sections, which refer to each other."""

import re
from collections.abc import Mapping
from dataclasses import replace

from gateway.infra.config.fields import (
    ConfigSecrets,
    Unique,
    check_name,
    read_base_url,
    read_chat,
    read_name,
    refuse_guessable,
)
from gateway.infra.config.problems import Place, closest
from gateway.infra.config.values import Setting, Value
from gateway.model.chats import Chat
from gateway.model.settings import Bot, ChatSyntax, Config
from gateway.ports.surface import Platform

# A bot also has the keys that its platform lists as `credentials`.
BOT_KEYS = {
    "name": Setting(
        "text",
        "Letters, digits, `-` and `_`. It is part of chat addresses and of the bot's URL.",
        required=True,
    ),
    "platform": Setting("text", "The chat platform.", required=True),
    "role": Setting(
        "text",
        "The chief's role by default. Any other makes the bot that role's persona. If the role "
        "can run, the bot holds conversations.",
    ),
    "token": Setting("secret", "The bot's token. A bot with an empty token is off."),
    "hitlChat": Setting(
        "text",
        "Where cards with no chat of their own go: `<chat id>[:<topic or thread>]`, or a name "
        "from `chats`. By default they go to the primary owner's DM.",
    ),
    "mode": Setting("text", "How the bot receives messages and presses."),
    "apiUrl": Setting("URL", "Where the bot reaches its platform."),
}

# A bot of an unknown platform is kept, so that each of its chats is not one more error.
_UNKNOWN_PLATFORM = ""
_ANY_ID = ChatSyntax(lambda _: None, lambda _: None, lambda _: None)

_Fields = Mapping[str, Value]


def with_bots_and_chats(
    config: Config,
    bots: Value,
    chats: Value,
    platforms: Mapping[str, Platform],
    secrets: ConfigSecrets,
) -> tuple[Config, dict[Place, str]]:
    """The config with both sections, and the roles that its bots name, by place."""
    credentials = [key for platform in platforms.values() for key in platform.credentials]
    names = Unique("Give each bot a name of its own.")
    found: list[tuple[Bot, _Fields]] = []
    for item in bots.items():
        fields = item.section(*BOT_KEYS, *credentials)
        found.append((_read_bot(fields, platforms, names, secrets), fields))
    if any(bot.platform == _UNKNOWN_PLATFORM for bot, _ in found):
        config = replace(config, platforms={**config.platforms, _UNKNOWN_PLATFORM: _ANY_ID})

    config = replace(config, bots=tuple(bot for bot, _ in found))
    config = replace(config, chats=_read_chats(chats, config))
    complete = [_finish_bot(bot, fields, platforms, config) for bot, fields in found]
    roles = {fields["role"].place: bot.role for bot, fields in found if bot.role}
    return replace(config, bots=tuple(complete)), roles


def _read_bot(
    fields: _Fields, platforms: Mapping[str, Platform], names: Unique, secrets: ConfigSecrets
) -> Bot:
    name = read_name(fields["name"], names)
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", name):
        fields["name"].fail("A bot's name goes in URLs. Use only letters, digits, - and _.")
    token = secrets.read_token(fields["token"])
    fields["platform"].required(f"Use one of {', '.join(platforms)}.")
    platform_name = fields["platform"].choice(platforms, "a platform")
    if platform_name is None:
        return Bot(name, _UNKNOWN_PLATFORM, token="", mode="", api_url="")
    platform = platforms[platform_name]
    for key, value in fields.items():
        if value.written and key not in (*BOT_KEYS, *platform.credentials):
            value.fail(f"A {platform.name} bot does not take this key. Remove it.")
    credentials = {key: secrets.read(fields[key]) for key in platform.credentials}
    for key, secret in credentials.items():
        refuse_guessable(secret, fields[key], "Copy it whole, or choose a longer one.")
    mode = fields["mode"].choice(platform.modes, f"a mode of a {platform.name} bot")
    return Bot(
        name=name,
        platform=platform.name,
        token=token,
        mode=mode or platform.modes[0],
        api_url=read_base_url(fields["apiUrl"], secrets) or platform.default_api_url,
        role=fields["role"].text() or None,
        credentials={key: secret for key, secret in credentials.items() if secret},
    )


def _read_chats(value: Value, config: Config) -> dict[str, Chat]:
    chats = {}
    for name, address in value.entries().items():
        check_name(name, address)
        address.required("Write <bot>:<chat id>, or remove this chat.")
        if chat := read_chat(address, config):
            chats[name] = chat
    return chats


def _finish_bot(
    bot: Bot, fields: _Fields, platforms: Mapping[str, Platform], config: Config
) -> Bot:
    """Read and check what depends on `chats`, which can only be read after the bots."""
    bot = replace(bot, hitl_chat=_read_hitl_chat(fields["hitlChat"], bot, config))
    if bot.on:
        for key, fix in platforms[bot.platform].check(bot, config.server).items():
            fields[key].fail(fix)
        if fields["hitlChat"].empty and not _reaches_primary_owner(bot, config):
            prefix = config.command_prefix(bot.platform)
            fields["token"].warn(
                f"This bot has no hitlChat, and the first owner has no `{bot.platform}` id, so "
                f"it posts only cards that name a chat or an addressee. Send it {prefix}id for "
                "both."
            )
    return bot


def _reaches_primary_owner(bot: Bot, config: Config) -> bool:
    primary = next((person for person in config.people if person.owner), None)
    return primary is not None and bot.platform in primary.accounts


def _read_hitl_chat(value: Value, bot: Bot, config: Config) -> Chat | None:
    text = value.text()
    if not text:
        return None
    if named := config.chats.get(text):
        if named.bot != bot.name:
            value.fail(f"{value.shown} is a chat of the bot `{named.bot}`. Name one of this bot's.")
        return named
    chat_id, colon, thread = text.removeprefix(f"{bot.name}:").partition(":")
    syntax = config.platforms[bot.platform]
    fix = syntax.check_chat(chat_id) or (syntax.check_thread(thread) if colon else None)
    if fix:
        similar = closest(text, config.chats)
        advice = f"Did you mean `{similar}`?" if similar else fix
        value.fail(f"{value.shown} is neither a chat id nor a name from `chats`. {advice}")
    return Chat(bot.name, chat_id, thread or None)
