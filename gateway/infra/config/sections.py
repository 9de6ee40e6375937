"""The config's small sections: the server, webhooks, and settings that are variables."""

import base64
import ipaddress
import re
from dataclasses import replace
from pathlib import Path

from gateway.infra.config.fields import (
    ConfigSecrets,
    check_name,
    read_base_url,
    read_http_url,
    refuse_guessable,
)
from gateway.infra.config.problems import Place, Report
from gateway.infra.config.values import Setting, Value
from gateway.infra.config.variables import Variables
from gateway.infra.config.yaml_tree import Scalar
from gateway.model.settings import Config, Server, Webhook

SERVER_KEYS = {
    "host": Setting("text", "The address that the gateway listens on.", default=Server.host),
    "port": Setting("number", "The port that the gateway listens on.", default=Server.port),
    "publicUrl": Setting("URL", "Where people and chat platforms reach the gateway."),
    "metricsToken": Setting(
        "secret",
        "A bearer token that reads `/metrics` and the details of `/readyz`, and nothing else.",
    ),
    "drainSeconds": Setting(
        "number",
        "How long running jobs get to finish when the gateway stops.",
        default=Server.drain_seconds,
    ),
}

WEBHOOK_KEYS = {
    "url": Setting("URL", "The address to call.", required=True),
    "secret": Setting(
        "secret",
        "Signs each call. It is `whsec_` and then base64, as from `echo whsec_$(openssl rand "
        "-base64 32)`.",
        required=True,
    ),
}
_SECRET_PREFIX = "whsec_"
_FEWEST_SAFE_BYTES = 24
_MAKE_A_SECRET = "Make one with `echo whsec_$(openssl rand -base64 32)`."

_SHORTEST_ENCRYPTION_KEY = 32


def read_server(value: Value, secrets: ConfigSecrets) -> Server:
    fields = value.section(*SERVER_KEYS)
    return Server(
        host=_read_host(fields["host"]),
        port=fields["port"].integer(Server.port, 1, 65535),
        public_url=read_base_url(fields["publicUrl"], secrets),
        metrics_token=secrets.read_bearer_token(fields["metricsToken"]),
        drain_seconds=fields["drainSeconds"].number(Server.drain_seconds, 0, 86_400),
    )


def _read_host(value: Value) -> str:
    host = value.text(Server.host).removeprefix("[").removesuffix("]")
    try:
        ipaddress.ip_address(host)
    except ValueError:
        if not re.fullmatch(r"[\w.-]+", host):
            value.fail(f"{value.shown} is not a host. Write one like 127.0.0.1, with no port.")
    return host


def read_webhooks(value: Value, secrets: ConfigSecrets) -> dict[str, Webhook]:
    webhooks = {}
    for name, entry in value.entries().items():
        check_name(name, entry)
        fields = entry.section(*WEBHOOK_KEYS)
        fields["url"].required("Give the address to call.")
        url = read_http_url(fields["url"], secrets)
        webhooks[name] = Webhook(name, url, _read_webhook_secret(fields["secret"], secrets))
    return webhooks


def _read_webhook_secret(value: Value, secrets: ConfigSecrets) -> str:
    value.required(f"Every call is signed with a secret. {_MAKE_A_SECRET}")
    secret = secrets.read(value)
    encoded = secret.removeprefix(_SECRET_PREFIX).rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        key = b""
    if not key:
        value.fail(
            f"A Standard Webhooks secret is {_SECRET_PREFIX} and then base64. {_MAKE_A_SECRET}"
        )
        return secret
    refuse_guessable(encoded, value, _MAKE_A_SECRET)
    if len(key) < _FEWEST_SAFE_BYTES:
        value.warn(f"This secret has fewer than {_FEWEST_SAFE_BYTES} bytes. {_MAKE_A_SECRET}")
    return secret


def with_environment(config: Config, variables: Variables, report: Report) -> Config:
    """The config with the settings that are read from variables, and not from the file."""

    def variable(name: str) -> Value:
        text = Scalar(1, variables.values.get(name, ""), plain=False)
        return Value(text, Place(Path("environment"), key=name), report)

    key = _read_encryption_key(variable("SAYSO_ENCRYPTION_KEY"))
    return replace(
        config,
        encryption_key=key,
        secrets=config.secrets | {key} if key else config.secrets,
        clarifies_by_default=variable("CHAT_OPTIONAL_CLARIFICATION_REQUESTS_DEFAULT").flag(True),
    )


def _read_encryption_key(value: Value) -> str:
    key = value.text()
    if 0 < len(key) < _SHORTEST_ENCRYPTION_KEY:
        value.fail(
            f"This needs at least {_SHORTEST_ENCRYPTION_KEY} random characters. "
            "Make them with `openssl rand -hex 32`."
        )
    return key
