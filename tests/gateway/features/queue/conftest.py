import pytest

from tests.support.queue import context_of


@pytest.fixture
async def ctx(database, new_gateway):
    async with context_of(new_gateway(database=database)) as ctx:
        yield ctx
