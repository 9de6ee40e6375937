"""Publishing the public keys."""

from fastapi import Request, Response

from gateway.core.context import AppContext
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api
from gateway.features.signing.keys import SigningKeys
from gateway.model.json_model import JsonModel


class PublicKey(JsonModel):
    kty: str
    crv: str
    x: str
    kid: str
    use: str
    alg: str


class PublicKeys(JsonModel):
    keys: tuple[PublicKey, ...]


def add_public_keys_route(api: Api, ctx: AppContext) -> None:

    @api.open_route("GET /.well-known/jwks.json", returns=PublicKeys)
    async def read_public_keys(request: Request) -> Response:
        """The keys that verify what the gateway signs. It needs no credential."""
        keys = await ctx.read(lambda tables: SigningKeys(tables.db, ctx.cipher).public())
        return reply(PublicKeys(keys=tuple(PublicKey(**key) for key in keys)))
