"""Which of a saved config's settings apply at once, and which only after a restart."""

import json
from dataclasses import fields, is_dataclass, replace

from gateway.model.gates import GateServer
from gateway.model.json_model import JsonModel
from gateway.model.settings import Bot, Config

# Each by its name in the file or the environment, with the field of `Config` that holds it.
_APPLIED_AT_ONCE = {
    "people": "people",
    "groups": "followed_groups",
    "keys": "keys",
    "routes": "routes",
    "rules": "rules",
    "chats": "chats",
    "webhooks": "webhooks",
    "gates": "gates",
}
_READ_AT_START = {
    "server": "server",
    "bots": "bots",
    "dataDir": "data_dir",
    "database": "database",
    "brain": "brain_dir",
    "timezone": "timezone",
    "defaultRun": "default_run",
    "retentionDays": "retention_days",
    "secretTtlHours": "secret_ttl_hours",
    "SAYSO_ENCRYPTION_KEY": "encryption_key",
    "CHAT_OPTIONAL_CLARIFICATION_REQUESTS_DEFAULT": "clarifies_by_default",
}
# Addresses and paths may differ from machine to machine.
_OF_THE_MACHINE = ("server", "dataDir", "database", "brain", "defaultRun")


def with_changes(running: Config, saved: Config) -> Config:
    """`running`, with all of `saved` that needs no restart. Old secrets stay secret."""
    return replace(
        running,
        **{field: getattr(saved, field) for field in _APPLIED_AT_ONCE.values()},
        bots=tuple(_with_saved_chat(bot, saved) for bot in running.bots),
        secrets=running.secrets | saved.secrets,
    )


def needing_restart(running: Config, saved: Config) -> tuple[str, ...]:
    """The names of the saved settings that are not in force, and that only a start reads."""
    return tuple(
        name
        for name, field in _READ_AT_START.items()
        if getattr(running, field) != getattr(saved, field)
    )


def shared_settings(config: Config) -> dict[str, str]:
    """Those that replicas must agree on, each as a text to compare. The texts hold secrets."""
    return {
        name: json.dumps(getattr(config, field), default=_as_plain_data, sort_keys=True)
        for name, field in (_APPLIED_AT_ONCE | _READ_AT_START).items()
        if name not in _OF_THE_MACHINE
    }


def _as_plain_data(value: object) -> object:
    if isinstance(value, GateServer):  # its paths and addresses are those of the machine
        return None
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, JsonModel):
        return value.to_json()
    return sorted(value) if isinstance(value, frozenset) else str(value)


def _with_saved_chat(bot: Bot, saved: Config) -> Bot:
    """Its `hitlChat` may be a name from `chats`, and must then follow that."""
    same = saved.bot(bot.name)
    if same is None or same.platform != bot.platform:
        return bot
    return replace(bot, hitl_chat=same.hitl_chat)
