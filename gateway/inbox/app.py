"""Every route of the inbox."""

from collections.abc import Mapping

from fastapi import FastAPI

from gateway.inbox.live import add_live_route
from gateway.inbox.preference_routes import add_preference_routes
from gateway.inbox.queue_routes import add_queue_routes
from gateway.inbox.request_routes import add_request_routes
from gateway.inbox.sign_in_routes import add_sign_in_routes
from gateway.inbox.site import Site
from gateway.inbox.status_routes import add_status_routes
from gateway.inbox.widget_routes import add_widget_routes
from gateway.ports.surface import Surface
from gateway.services.core import Core


def add_inbox(app: FastAPI, core: Core, surfaces: Mapping[str, Surface]) -> None:
    site = Site(app, core)
    add_sign_in_routes(site, core)
    add_queue_routes(site, core)
    add_request_routes(site, core)
    add_widget_routes(site, core)
    add_status_routes(site, core, surfaces)
    add_preference_routes(site, core)
    add_live_route(site, core)
