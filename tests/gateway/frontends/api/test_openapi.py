"""The routes that need no credential, and that all others do."""

import json
import re

from fastapi.openapi.models import OpenAPI

from tests.support.outcomes import gist

ROUTES = {
    "post /v1/requests",
    "get /v1/requests",
    "get /v1/requests/{id}",
    "post /v1/requests/{id}/answer",
    "post /v1/requests/{id}/cancel",
    "get /v1/events",
    "post /v1/agents",
    "get /v1/agents/{id}",
    "get /v1/agents/{id}/inbox",
    "post /v1/agents/{id}/answer",
    "post /v1/agents/{id}/escalate",
    "post /v1/agents/{id}/end",
}


async def test_the_document_is_valid_and_every_route_in_it_needs_a_credential(gateway):
    document = (await gateway.http.get("/openapi.json")).json()

    OpenAPI.model_validate(document)
    referred = set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document)))
    assert referred == set(document["components"]["schemas"])
    assert "expiresInMs" in document["components"]["schemas"]["Ask"]["properties"]
    listed = {f"{method} {path}" for path, item in document["paths"].items() for method in item}
    assert listed >= ROUTES
    for route in listed:
        method, path = route.split()
        expected = "401 unauthorized" if path.startswith("/v1/") else "200"
        if path.endswith("/outside"):  # its credential is the token in its body
            expected = "403 tier"
        if path == "/v1/uhp":  # a client reads it to learn whether to present a credential
            expected = "200"
        assert gist(await gateway.http.request(method, path)) == expected, route
