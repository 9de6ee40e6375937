"""The keys of config.yaml and of the brain's files, from the tables that their readers use."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import timedelta

import durationpy

from adapters.registry import PLATFORMS
from gateway.infra.config.brain import CAPABILITY_KEYS, CONTEXT_KEYS
from gateway.infra.config.intents import INTENT_KEYS
from gateway.infra.config.loading import CONFIG_KEYS
from gateway.infra.config.roles import MANIFEST_KEYS, ROLE_KEYS
from gateway.infra.config.values import Setting
from hooks.loading import HOOK_KEYS
from scripts.reference.markdown import as_code, table

Keys = Mapping[str, Setting]

# A `Platform` only names the keys that it adds to a bot.
_CREDENTIALS = {
    "webhookSecret": "In webhook mode, Telegram proves its calls with this.",
    "appToken": "Slack's app-level token, for socket mode.",
    "signingSecret": "In http mode, Slack signs its calls with this.",
}
_WITH_A_TABLE_OF_THEIR_OWN = ("people", "bots", "keys", "webhooks", "routes", "rules", "gates")


def keys_by_file() -> dict[str, Keys]:
    return {
        "config": _with_platforms(CONFIG_KEYS),
        "manifest": MANIFEST_KEYS,
        "role": ROLE_KEYS,
        "hook": HOOK_KEYS,
        "capability": CAPABILITY_KEYS,
        "intent": INTENT_KEYS,
        "context": CONTEXT_KEYS,
    }


def regions() -> dict[str, str]:
    tables = keys_by_file()
    config = dict(tables["config"])
    for section in _WITH_A_TABLE_OF_THEIR_OWN:
        tables[section] = config.pop(section).keys
    tables["config"] = config
    headings = ("Key", "Type", "Default", "Meaning")
    written = {name: table(headings, _rows(keys)) for name, keys in tables.items()}
    return {**written, "platforms": _platforms()}


def _with_platforms(config: Keys) -> Keys:
    person, bot = dict(config["people"].keys), dict(config["bots"].keys)
    for platform in PLATFORMS.values():
        person[platform.name] = Setting("text", f"The person's {platform.name.title()} user id.")
        for key in platform.credentials:
            if key not in _CREDENTIALS:
                raise SystemExit(f"Describe the bot key `{key}` in {__file__}.")
            bot[key] = Setting("secret", _CREDENTIALS[key])
    return {
        **config,
        "people": replace(config["people"], keys=person),
        "bots": replace(config["bots"], keys=bot),
    }


def _rows(keys: Keys, prefix: str = "") -> Iterator[tuple[str, ...]]:
    for name, setting in keys.items():
        if setting.meaning or not setting.keys:
            yield f"`{prefix}{name}`", setting.holds, _default(setting), setting.meaning
        yield from _rows(setting.keys, f"{prefix}{name}.")


def _default(setting: Setting) -> str:
    match setting.default:
        case None:
            return "required" if setting.required else ""
        case bool():
            return f"`{str(setting.default).lower()}`"
        case timedelta():
            return f"`{durationpy.to_str(setting.default)}`"
        case _:
            return f"`{setting.default}`"


def _platforms() -> str:
    rows = [
        (f"`{platform.name}`", as_code(platform.modes), f"`{platform.default_api_url}`")
        for platform in PLATFORMS.values()
    ]
    return table(("`platform`", "`mode`, the default first", "Default `apiUrl`"), rows)
