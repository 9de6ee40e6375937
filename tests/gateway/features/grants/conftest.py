import pytest

from tests.support.grants import with_policy


@pytest.fixture
async def gateway(new_gateway):
    made = with_policy(new_gateway())
    made.add_key("ada-model", person="ada", model=True)
    made.add_key("narrow", sessions=["mine-*"])
    made.add_key("bot", model=True, role="mailer")
    return await made.start()


@pytest.fixture
async def mailer(gateway):
    return await gateway.register("Mailer", role="mailer", sessionId="s1", runId="r1")
