"""`notBy` with people's names in other systems."""

import pytest

from tests.support.routes import add_route, rule_of


@pytest.fixture
async def gateway(new_gateway):
    """Of the owners, ada and bob are on GitHub. bob's backup, cleo, is not."""
    gateway = new_gateway()
    ada, bob, cleo, _ = gateway.config["people"]
    ada.update(aliases=["github:Ada-L"], backup="dan")
    bob.update(aliases=["github:b0b"], backup="cleo")
    cleo.update(owner=True, aliases=["gitlab:cleo"])
    add_route(gateway, "person:ada", name="only-ada")
    add_route(gateway, "person:ada", "person:bob", name="then-bob")
    return await gateway.start()


async def refusal(gateway, **fields):
    body = {"kind": "approval", "title": "Merge?", **fields}
    response = await gateway.call("POST", "/v1/requests", body)
    assert response.status_code == 422
    assert response.json()["error"]["param"] == "notBy"
    return response.json()["error"]["message"]


async def test_an_alias_shuts_its_person_out_of_a_request_and_its_revision(gateway):
    row = await gateway.approval(notBy=["GitHub:ada-l", "ada"])
    assert row["notBy"] == ["ada"]
    assert rule_of(await gateway.approve(row, by="ada")) == "separation"

    revision = await gateway.approval(supersedes=row["hitlId"])

    assert rule_of(await gateway.approve(revision, by="ada")) == "separation"
    assert (await gateway.approve(revision, by="bob")).is_success
    assert "github:p-one" in await refusal(gateway, notBy=["key:ci"])


async def test_an_alias_that_nobody_has_needs_every_approver_to_have_one_like_it(gateway):
    outsider = ["github:Outsider"]

    assert "no github alias: cleo." in await refusal(gateway, notBy=outsider)
    assert "no github alias: cleo." in await refusal(gateway, notBy=outsider, route="then-bob")
    assert "no gihub alias: ada, bob, cleo." in await refusal(gateway, notBy=["gihub:ada-l"])
    # Neither dan, who is no owner, nor someone who is shut out by name could approve.
    await gateway.approval(notBy=outsider, route="only-ada")
    row = await gateway.approval(notBy=[*outsider, "cleo"])
    assert row["notBy"] == ["github:outsider", "cleo"]

    await gateway.stop()
    gateway.config["people"][3]["owner"] = True
    await gateway.start()
    revision = await gateway.approval(supersedes=row["hitlId"])

    assert rule_of(await gateway.approve(revision, by="dan")) == "separation"
    assert (await gateway.approve(revision, by="bob")).is_success
