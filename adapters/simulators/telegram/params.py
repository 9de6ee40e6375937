"""The parameters of one call, which may come as a query, a form or JSON."""

import json
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from adapters.simulators.telegram.errors import bad_request


@dataclass(frozen=True)
class Upload:
    filename: str
    content: bytes


class Params:
    def __init__(self, values: dict[str, str], uploads: dict[str, Upload]) -> None:
        self.values = values
        self.uploads = uploads

    @classmethod
    async def read(cls, request: web.Request) -> "Params":
        values = dict(request.query)
        uploads = {}
        if request.content_type == "application/json":
            for name, value in (await request.json()).items():
                values[name] = value if isinstance(value, str) else json.dumps(value)
        for name, value in (await request.post()).items():
            if isinstance(value, web.FileField):
                with value.file:
                    uploads[name] = Upload(value.filename, value.file.read())
            elif isinstance(value, str):
                values[name] = value
        return cls(values, uploads)

    def text(self, name: str) -> str:
        return self.values.get(name, "")

    def flag(self, name: str) -> bool:
        return self.text(name).lower() in ("true", "yes", "1")

    def number(self, name: str) -> int:
        """Like Telegram, read an absent or malformed number as 0."""
        try:
            return int(self.text(name))
        except ValueError:
            return 0

    def json(self, name: str) -> Any:
        try:
            return json.loads(self.text(name) or "null")
        except ValueError:
            raise bad_request(f"can't parse {name.replace('_', ' ')} JSON object") from None
