import pytest

from tests.support.queue import core_of


@pytest.fixture
async def core(database, new_gateway):
    async with core_of(new_gateway(database=database)) as core:
        yield core
