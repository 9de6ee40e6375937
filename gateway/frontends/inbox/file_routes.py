"""A request's files: each as it is stored, and a text one in the viewer."""

import asyncio

from fastapi import Response

from gateway.core.context import AppContext
from gateway.core.http.routing import path_id
from gateway.core.reading import read_request
from gateway.features.attachments.api import file_reply
from gateway.features.attachments.logic import text_to_read
from gateway.features.attachments.service import attachment_of, load_content
from gateway.frontends.inbox.listing import Listing
from gateway.frontends.inbox.site import Site, Visit
from gateway.frontends.inbox.viewer import part_of
from gateway.model.attachments import Attachment
from gateway.model.requests import Request


def add_file_routes(site: Site, ctx: AppContext) -> None:
    @site.private("GET /requests/{id}/files/{file}")
    async def download(visit: Visit) -> Response:
        _, file = await _find_file(ctx, visit)
        return file_reply(ctx, file)

    @site.private("GET /requests/{id}/files/{file}/text")
    async def view(visit: Visit) -> Response:
        request, file = await _find_file(ctx, visit)
        path = f"/requests/{request.id}/files/{file.attachment_id}"
        if not file.is_text:
            return site.redirect(path)
        content = await load_content(ctx, file.attachment_id)
        query = visit.request.query_params

        def draw() -> Response:
            return site.page(
                "request/file.html",
                visit,
                file=file,
                path=path,
                part=part_of(text_to_read(content), _part_asked_for(visit)),
                carried=dict(query),
                back=Listing.carried_in(query).carried_to(f"/requests/{request.id}"),
            )

        return await asyncio.to_thread(draw)


def _part_asked_for(visit: Visit) -> int:
    try:
        return int(visit.request.query_params.get("part", "1"))
    except ValueError:
        return 1


async def _find_file(ctx: AppContext, visit: Visit) -> tuple[Request, Attachment]:
    request = await read_request(ctx, visit.actor, path_id(visit.request))
    return request, attachment_of(request, visit.request.path_params["file"])
