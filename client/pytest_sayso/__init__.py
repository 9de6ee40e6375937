"""The fixtures of `sayso.testing`.

pytest loads this in every run, so it stands outside `sayso` and imports that only once it is used.
"""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from sayso.testing import ScriptedPerson
    from sayso.testing.gateways import Gateway

_PERSON = pytest.StashKey["ScriptedPerson"]()


@pytest.fixture(scope="session")
def sayso_config() -> Mapping[str, Any]:
    """Override it to give the test gateway settings of your own, such as `people` or `routes`."""
    return {}


@pytest.fixture(scope="session")
def sayso_gateway(
    sayso_config: Mapping[str, Any], tmp_path_factory: pytest.TempPathFactory
) -> Iterator["Gateway"]:
    """The gateway that SAYSO_TEST_URL names, or else one that is started for these tests."""
    from sayso.testing.gateways import find_gateway

    with closing(find_gateway(sayso_config, tmp_path_factory.mktemp("sayso"))) as gateway:
        yield gateway


@pytest.fixture
def sayso_person(
    sayso_gateway: "Gateway", request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch
) -> Iterator["ScriptedPerson"]:
    """A person who answers as the test has scripted. SAYSO_URL and SAYSO_TOKEN lead to them."""
    from sayso import UsageError
    from sayso.testing import ScriptedPerson

    try:
        access = sayso_gateway.access_for_a_test()
    except UsageError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    monkeypatch.setenv("SAYSO_URL", access.url)
    monkeypatch.setenv("SAYSO_TOKEN", access.token)
    with ScriptedPerson(access) as person:
        request.node.stash[_PERSON] = person
        yield person


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    """Judges the script as part of the test, where a fixture could only give a teardown error."""
    __tracebackhide__ = True
    person = item.stash.get(_PERSON, None)
    if person is None:
        return (yield)
    try:
        outcome = yield
    except (Exception, pytest.fail.Exception) as error:
        # The test's own failure stands, and a departure from the script is often its cause.
        for problem in person.problems():
            error.add_note(problem)
        raise
    if problems := person.problems():
        pytest.fail("\n\n".join(problems), pytrace=False)
    return outcome
