"""Styles, scripts and icons. Their address changes with them, so a browser may keep them."""

import hashlib
from importlib.resources import files
from pathlib import PurePath

from fastapi import Request, Response

from gateway.model.errors import NotFoundError

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_KEEP = {"Cache-Control": "public, max-age=31536000, immutable"}


class Assets:
    def __init__(self) -> None:
        folder = files("templates").joinpath("inbox", "static")
        self._contents = {
            file.name: file.read_bytes()
            for file in sorted(folder.iterdir(), key=lambda file: file.name)
            if PurePath(file.name).suffix in _MEDIA_TYPES
        }
        self.version = hashlib.sha256(b"".join(self._contents.values())).hexdigest()[:10]

    async def serve(self, request: Request) -> Response:
        name = request.path_params["name"]
        if name not in self._contents:
            raise NotFoundError("There is no such file.")
        headers = _KEEP if request.path_params["version"] == self.version else None
        return Response(self._contents[name], 200, headers, _MEDIA_TYPES[PurePath(name).suffix])
