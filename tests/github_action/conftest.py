import pytest

from tests.support.github import Job, give_logins


@pytest.fixture
async def gateway(new_gateway):
    return await give_logins(new_gateway()).start()


@pytest.fixture
async def job(gateway, tmp_path):
    job = Job(gateway, tmp_path / "job")
    yield job
    job.kill()
