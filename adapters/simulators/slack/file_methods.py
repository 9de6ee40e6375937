"""The three steps of a file upload, after which Slack shares the file in its own time."""

import asyncio

from aiohttp import web

from adapters.simulators.slack.activity import Activity
from adapters.simulators.slack.protocol import ApiError, Json
from adapters.simulators.slack.workspace import BOT_ID, BOT_USER, File, Message, Workspace


class FileMethods:
    def __init__(self, workspace: Workspace, activity: Activity) -> None:
        self._workspace = workspace
        self._activity = activity
        self._unfinished: dict[str, File] = {}
        self._shares: list[asyncio.TimerHandle] = []

    def begin(self, arguments: Json, origin: str) -> Json:
        self._workspace.require_scope("files:write")
        name, length = arguments.get("filename"), int(arguments.get("length") or 0)
        if not name or length <= 0:
            raise ApiError("invalid_arguments")
        file = File(self._workspace.new_id("F"), name, length)
        self._unfinished[file.id] = file
        return {"file_id": file.id, "upload_url": f"{origin}/upload/{file.id}"}

    async def upload(self, request: web.Request) -> web.Response:
        file = self._unfinished.get(request.match_info["file"])
        content = await request.read()
        if file is None or len(content) != file.length:
            raise web.HTTPBadRequest
        file.content = content
        return web.Response(text=f"OK - {file.length}")

    def complete(self, arguments: Json) -> Json:
        self._workspace.require_scope("files:write")
        channel = self._workspace.writable_channel(arguments.get("channel_id"))
        comment = arguments.get("initial_comment") or ""
        message = self._activity.draft(channel, BOT_USER, comment, arguments.get("thread_ts"))
        message.bot_id = BOT_ID
        message.subtype = "file_share"
        message.files = [self._finish(entry, channel.id) for entry in arguments.get("files") or ()]
        loop = asyncio.get_running_loop()
        self._shares.append(loop.call_later(self._workspace.share_seconds, self._share, message))
        return {"files": [file.describe() for file in message.files]}

    def stop(self) -> None:
        for share in self._shares:
            share.cancel()

    def _share(self, message: Message) -> None:
        message.ts = self._workspace.new_ts()
        self._activity.publish(message)

    def _finish(self, entry: Json, channel: str) -> File:
        file = self._unfinished.pop(entry["id"], None)
        if file is None or file.content is None:
            raise ApiError("file_not_found")
        file.title, file.channel = entry.get("title", file.name), channel
        self._workspace.files.append(file)
        return file
