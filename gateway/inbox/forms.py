"""What a browser posted."""

from dataclasses import dataclass
from urllib.parse import parse_qsl

from fastapi import Request

from gateway.api.bodies import read_bytes
from gateway.model.errors import InvalidInputError

_MOST_FIELDS = 1000


@dataclass(frozen=True, slots=True)
class Form:
    fields: tuple[tuple[str, str], ...] = ()

    def all(self, name: str) -> list[str]:
        return [value for field, value in self.fields if field == name]

    def text(self, name: str) -> str:
        """As it was typed: a browser sends every line break as CRLF."""
        return next(iter(self.all(name)), "").replace("\r\n", "\n")

    def filled(self, name: str) -> str | None:
        text = self.text(name)
        return text if text.strip() else None


async def read_form(request: Request) -> Form:
    body = (await read_bytes(request)).decode(errors="replace")
    try:
        return Form(tuple(parse_qsl(body, max_num_fields=_MOST_FIELDS)))
    except ValueError:
        raise InvalidInputError(f"A form may have at most {_MOST_FIELDS:,} fields.") from None
