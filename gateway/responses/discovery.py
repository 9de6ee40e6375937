"""What the gateway claims of the protocol: input requests, and no conformance class."""

from typing import Literal

from gateway.model.brain import Brain
from gateway.model.settings import Config
from gateway.responses.protocol import VERSION, Shape


class Capabilities(Shape):
    input_requests: bool = True


class Discovery(Shape):
    object: Literal["uhp.discovery"] = "uhp.discovery"
    protocol: Literal["uhp"] = "uhp"
    versions: tuple[str, ...] = (VERSION,)
    default_version: str = VERSION
    capabilities: Capabilities = Capabilities()
    input_request_roles: tuple[str, ...]


def discovery(config: Config, brain: Brain) -> Discovery:
    """Anyone may read it, so it names only roles that a key has been given."""
    listed = {name for key in config.keys for name in key.roles}
    can_ask = [
        name
        for name, role in brain.roles.items()
        if name in listed and role.may_ask_questions and role.can_run(config.default_run)
    ]
    return Discovery(input_request_roles=tuple(sorted(can_ask)))
