import pytest

from tests.support.responses import FrontEnd


@pytest.fixture
async def front_end():
    made = []

    def make(*args, **options):
        made.append(FrontEnd(*args, **options))
        return made[-1]

    yield make
    for each in made:
        await each.client.close()


@pytest.fixture(params=["plain", "stream", "helper"])
def way(request):
    """`create`, `create(stream=True)` and `stream()`."""
    return request.param
