"""The settings that are variables, from the environment or `.env`, and not keys of the file."""

from dataclasses import replace
from pathlib import Path

from gateway.files.nodes import Scalar
from gateway.files.problems import Place, Report
from gateway.files.values import Value
from gateway.files.variables import Variables
from gateway.model.settings import Config

_SHORTEST_KEY = 32


def with_environment(config: Config, variables: Variables, report: Report) -> Config:
    def variable(name: str) -> Value:
        text = Scalar(1, variables.values.get(name, ""), plain=False)
        return Value(text, Place(Path("environment"), key=name), report)

    key = _read_key(variable("SAYSO_ENCRYPTION_KEY"))
    return replace(
        config,
        encryption_key=key,
        secrets=config.secrets | {key} if key else config.secrets,
        clarifies_by_default=variable("CHAT_OPTIONAL_CLARIFICATION_REQUESTS_DEFAULT").flag(True),
    )


def _read_key(value: Value) -> str:
    key = value.text()
    if 0 < len(key) < _SHORTEST_KEY:
        value.fail(
            f"This needs at least {_SHORTEST_KEY} random characters. "
            "Make them with `openssl rand -hex 32`."
        )
    return key
