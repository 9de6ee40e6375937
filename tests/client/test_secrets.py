import pytest

from sayso import NotFoundError, UsageError
from tests.support.manual import begin_example
from tests.support.secrets import SECRET, ask_secret, give_secret


async def test_the_manuals_example_fetches_the_key(gateway, pending_row):
    example = await begin_example(gateway, "how-to/secrets.md")

    await gateway.answer(await pending_row(gateway), {"data": {"key": "seven77"}})

    assert (await example.communicate())[0] == b"Got a key of 7 characters.\n"


async def test_a_reference_alone_works_and_only_for_its_key(gateway, connect):
    ref = await give_secret(gateway, await ask_secret(gateway))

    assert await connect(gateway).get_secret(ref) == SECRET
    with pytest.raises(NotFoundError):
        await connect(gateway, "other").get_secret(ref)
    with pytest.raises(UsageError, match="secretRef"):
        await connect(gateway).get_secret({"key": {"secretRef": ref}})
