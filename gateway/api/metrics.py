"""`/metrics`, for Prometheus."""

import hmac

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from gateway.model.errors import UnauthorizedError
from gateway.model.tokens import hash_token
from gateway.services.monitoring import Monitoring


def add_metrics_route(app: FastAPI, monitoring: Monitoring, token: str) -> None:
    """It has a token of its own, so that a scraper holds nothing that can read or answer."""

    async def metrics(request: Request) -> Response:
        if not token:
            raise UnauthorizedError("Metrics are off. Set server.metricsToken to turn them on.")
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(hash_token(given.strip()), hash_token(token))
        if scheme.lower() != "bearer" or not is_right:
            raise UnauthorizedError("Send server.metricsToken as `Authorization: Bearer <token>`.")
        return Response(await monitoring.scrape(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    app.add_route("/metrics", metrics, ["GET"], include_in_schema=False)
