from contextlib import closing

import pytest

from tests.support.relay import Relay
from tests.support.replicas import share_key


@pytest.fixture
def shared_database(postgres):
    return postgres.new_database()


@pytest.fixture
def relay(shared_database):
    """Ask for it before `new_replicas`, so that it outlives them."""
    with closing(Relay(shared_database)) as relay:
        yield relay


@pytest.fixture
def new_replicas(shared_database, new_gateway):
    """Makes gateways that differ only in their port and folder, and are not started yet."""

    def make(*chats, count=3):
        replicas = [new_gateway(*chats, database=shared_database) for _ in range(count)]
        for replica in replicas:
            share_key(replica)
            # As behind a load balancer that happens to send the platforms' calls to the last.
            replica.config["server"]["publicUrl"] = replicas[-1].url
        return replicas

    return make
