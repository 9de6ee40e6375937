"""Uploading a file, and serving one so that no browser can run it."""

from functools import partial
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from python_multipart.multipart import File, create_form_parser

from gateway.core.context import AppContext
from gateway.core.http.bodies import raise_body_limit, read_bytes
from gateway.core.http.replies import reply
from gateway.core.http.routing import BEARER, Api, path_id
from gateway.core.logic.access import as_asker
from gateway.core.reading import as_of_now
from gateway.features.attachments.logic import SentFile
from gateway.features.attachments.service import chunks_of, readable_attachment
from gateway.features.attachments.uploads import Uploads
from gateway.model.actors import Actor
from gateway.model.attachments import MEBIBYTE, MOST_ATTACHMENT_BYTES, Attachment
from gateway.model.errors import InvalidInputError, TooLargeError

_FIELD = "file"
_MOST_BODY_BYTES = MOST_ATTACHMENT_BYTES + 16 * 1024  # with room for the form around the file
_TOO_LARGE = f"The file is over the limit of {MOST_ATTACHMENT_BYTES // MEBIBYTE} MiB."
_SEND_ONE_FILE = (
    f"Send one file, as the field `{_FIELD}` of a whole multipart/form-data body, "
    f"as `curl -F {_FIELD}=@plan.txt` does."
)
_NEVER_A_PAGE = {
    "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def add_attachment_routes(api: Api, ctx: AppContext) -> None:
    uploads = Uploads(ctx)

    @api.open_route(
        "POST /v1/attachments", security=BEARER, file_field=_FIELD, returns=Attachment, status=201
    )
    async def upload_attachment(request: Request) -> Response:
        """Store a file, for a request's `attachments` to name. Text is redacted first."""
        asker = as_asker(await api.identify(request, with_grants=False))
        size = raise_body_limit(request, _MOST_BODY_BYTES, _TOO_LARGE)
        with uploads.room_for(asker, size):
            body = await read_bytes(request)
            read = partial(_file_in, body, request.headers.get("content-type", ""))
            return reply(await uploads.store(as_asker(as_of_now(ctx, asker)), read), 201)

    @api.route("GET /v1/attachments/{id}", returns="application/octet-stream")
    async def read_attachment(request: Request, actor: Actor) -> Response:
        """The file as it is stored, for its uploader and whoever may read a request that has it."""
        return file_reply(ctx, await readable_attachment(ctx, actor, path_id(request)))


def file_reply(ctx: AppContext, attachment: Attachment) -> Response:
    """A browser draws an image, and only saves any other file."""
    disposition = "inline" if attachment.is_image else "attachment"
    filename = quote(attachment.filename, safe="")
    headers = {
        **_NEVER_A_PAGE,
        "Content-Type": attachment.media_type,
        "Content-Length": str(attachment.size),
        "Content-Disposition": f"{disposition}; filename*=UTF-8''{filename}",
    }
    return StreamingResponse(chunks_of(ctx, attachment), headers=headers)


def _file_in(body: bytes, content_type: str) -> SentFile:
    files: list[File] = []

    def take(file: File) -> None:
        if files or file.field_name != _FIELD.encode():
            raise InvalidInputError(_SEND_ONE_FILE, param=_FIELD)
        files.append(file)

    headers = {"Content-Type": content_type.encode("latin-1")}
    limits = {"MAX_MEMORY_FILE_SIZE": _MOST_BODY_BYTES, "MAX_FIELDS": 10}
    try:
        create_form_parser(headers, None, take, limits).write(body)
        (file,) = files
    except ValueError:
        raise InvalidInputError(_SEND_ONE_FILE, param=_FIELD) from None
    if file.size > MOST_ATTACHMENT_BYTES:
        raise TooLargeError(_TOO_LARGE)
    file.file_object.seek(0)
    name = (file.file_name or b"").replace(b"%22", b'"')  # how a form writes a quote in a name
    return SentFile(name.decode(errors="replace"), file.file_object.read())
