"""`${NAME}` and `${NAME:-default}`, from the environment and then from a `.env` file."""

import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from dotenv.parser import parse_stream

from gateway.infra.config.files import SavedFile
from gateway.infra.config.problems import Place, Report, closest

NAME = r"[A-Za-z_][A-Za-z0-9_]*"

_REFERENCE = re.compile(
    r"(?P<escaped>\$\$\{)|\$\{(?:(?P<name>" + NAME + r")(?::-(?P<default>[^{}]*))?\})?"
)


@dataclass(frozen=True)
class Variables:
    values: Mapping[str, str] = field(default_factory=dict, repr=False)
    withheld: frozenset[str] = field(default=frozenset(), repr=False)  # values never given out
    overridden: Mapping[str, str] = field(default_factory=dict, repr=False)  # values of `.env`

    @classmethod
    def load(cls, dotenv: SavedFile | None, report: Report) -> Self:
        in_file = _values_in(dotenv, report) if dotenv else {}
        values = dict(in_file)
        for name, value in os.environ.items():
            # Containers often pass a variable on as empty, which should not hide the file's.
            if value or name not in values:
                values[name] = value
        overridden = {name: value for name, value in in_file.items() if value != values[name]}
        return cls(values, overridden=overridden)

    def expand(self, text: str) -> str:
        """Replace references in one pass. A ValueError says how to fix a bad one."""
        return _REFERENCE.sub(self._replacement, text)

    def used_in(self, text: str) -> dict[str, str]:
        """The variables that `expand` would put into this text, with their values."""
        names = (reference["name"] for reference in _REFERENCE.finditer(text))
        return {name: self.values[name] for name in names if name in self.values}

    def _replacement(self, reference: re.Match[str]) -> str:
        if reference["escaped"]:
            return "${"
        name, default = reference["name"], reference["default"]
        if name is None:
            raise ValueError(
                "Write a variable as ${NAME} or ${NAME:-default}, and a literal ${ as $${."
            )
        value = self.values.get(name)
        if value and value.strip() in self.withheld:
            raise ValueError(
                f"{name} is one of the gateway's own secrets, which no command may have. "
                "Give the command an asking key, or a credential of its own."
            )
        if not value and default is not None:
            return default
        if value is None:
            raise ValueError(self._unset(name))
        return value

    def _unset(self, name: str) -> str:
        similar = closest(name, self.values, likeness=0.85)
        guess = f" Did you mean {similar}?" if similar else ""
        return (
            f"The variable {name} is not set.{guess} Set it in the environment or in the .env "
            f"file beside the config, or give it a default: ${{{name}:-}}."
        )


def _values_in(dotenv: SavedFile, report: Report) -> dict[str, str]:
    values = {}
    for binding in parse_stream(io.StringIO(dotenv.text(report) or "")):
        if binding.key and binding.value is not None:
            values[binding.key] = binding.value
        elif binding.error or binding.key:
            # The parser counts the blank lines before a statement as its start.
            written = binding.original.string
            blank_lines = written.removesuffix(written.lstrip()).count("\n")
            place = Place(dotenv.path, binding.original.line + blank_lines)
            report.warn(place, "This line is ignored. Write it as NAME=value.")
    return values
