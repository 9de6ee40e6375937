"""`${NAME}` and `${NAME:-default}`, from the environment and then from a `.env` file."""

import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from dotenv.parser import parse_stream

from gateway.files.problems import Place, Report
from gateway.files.saved import SavedFile
from gateway.files.spelling import closest

NAME = r"[A-Za-z_][A-Za-z0-9_]*"

_REFERENCE = re.compile(
    r"(?P<escaped>\$\$\{)|\$\{(?:(?P<name>" + NAME + r")(?::-(?P<default>[^{}]*))?\})?"
)


@dataclass(frozen=True)
class Variables:
    values: Mapping[str, str] = field(default_factory=dict, repr=False)
    withheld: frozenset[str] = field(default=frozenset(), repr=False)  # values never given out

    @classmethod
    def load(cls, dotenv: Path | None, report: Report) -> Self:
        # A folder named .env is somebody's virtual environment.
        # `Path.is_file` would raise for a folder that cannot be entered.
        exists = dotenv and os.path.isfile(dotenv)  # noqa: PTH113
        values = _read_dotenv(dotenv, report) if dotenv and exists else {}
        for name, value in os.environ.items():
            # Containers often pass a variable on as empty, which should not hide the file's.
            if value or name not in values:
                values[name] = value
        return cls(values)

    def expand(self, text: str) -> str:
        """Replace references in one pass. A ValueError says how to fix a bad one."""
        return _REFERENCE.sub(self._replacement, text)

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


def _read_dotenv(path: Path, report: Report) -> dict[str, str]:
    values = {}
    for binding in parse_stream(io.StringIO(SavedFile.read(path).text(report) or "")):
        if binding.key and binding.value is not None:
            values[binding.key] = binding.value
        elif binding.error or binding.key:
            # The parser counts the blank lines before a statement as its start.
            written = binding.original.string
            blank_lines = written.removesuffix(written.lstrip()).count("\n")
            place = Place(path, binding.original.line + blank_lines)
            report.warn(place, "This line is ignored. Write it as NAME=value.")
    return values
