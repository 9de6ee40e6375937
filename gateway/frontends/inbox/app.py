"""Every route of the inbox."""

from collections.abc import Mapping

from fastapi import FastAPI

from gateway.core.context import AppContext
from gateway.frontends.inbox.account_routes import add_preference_routes, add_sign_in_routes
from gateway.frontends.inbox.allowance_routes import add_allowance_routes
from gateway.frontends.inbox.file_routes import add_file_routes
from gateway.frontends.inbox.queue_routes import add_queue_routes
from gateway.frontends.inbox.request_routes import add_request_routes
from gateway.frontends.inbox.site import Site
from gateway.frontends.inbox.status_routes import add_status_routes
from gateway.frontends.inbox.widget_routes import add_widget_routes
from gateway.ports.surface import Surface


def add_inbox(app: FastAPI, ctx: AppContext, surfaces: Mapping[str, Surface]) -> None:
    site = Site(app, ctx)
    add_sign_in_routes(site, ctx)
    add_queue_routes(site, ctx)
    add_request_routes(site, ctx)
    add_file_routes(site, ctx)
    add_widget_routes(site, ctx)
    add_status_routes(site, ctx, surfaces)
    add_allowance_routes(site, ctx)
    add_preference_routes(site, ctx)
