"""The `response_url` of a press, which is the only way to change an ephemeral message."""

from dataclasses import replace

from aiohttp import web

from adapters.simulators.slack.appearance import appearance_of
from adapters.simulators.slack.blocks import check_message_blocks
from adapters.simulators.slack.protocol import ApiError
from adapters.simulators.slack.workspace import Ephemeral, Workspace


class ResponseUrls:
    def __init__(self, workspace: Workspace) -> None:
        self.base_url = ""  # set once the simulator listens
        self.is_expired = False  # of each one, from now on
        self._workspace = workspace
        self._issued: dict[str, int] = {}  # the position of its message among the ephemerals

    def issue(self, pressed: Ephemeral) -> str:
        token = self._workspace.new_id("R")
        shown = enumerate(self._workspace.ephemerals)
        self._issued[token] = next(position for position, each in shown if each is pressed)
        return f"{self.base_url}/actions/{token}"

    async def serve(self, request: web.Request) -> web.Response:
        """Unlike the Web API, it refuses with an HTTP status."""
        position = self._issued.get(request.match_info["token"])
        if position is None or self.is_expired:
            return web.Response(status=404, text="expired_url")
        body = await request.json()
        try:
            check_message_blocks(body.get("blocks", []))
        except ApiError as error:
            return web.Response(status=400, text=error.code)
        ephemerals = self._workspace.ephemerals
        appearance = appearance_of(body.get("text", ""), body.get("blocks", []))
        answer = replace(ephemerals[position], appearance=appearance)
        if body.get("replace_original"):
            ephemerals[position] = answer
        else:
            ephemerals.append(answer)
        return web.Response(text="ok")
