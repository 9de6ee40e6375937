"""Going from one request to the next, and what is left to do on one that you have approved."""

from tests.support.forms import ask_refund
from tests.support.grants import THREE, ask, ok


async def test_the_next_request_follows_this_one_in_any_order_and_on_any_page(
    gateway_on_each_database, visit
):
    gateway = gateway_on_each_database
    hours = {"A": 3, "B": 1, "C": 4, "D": 2}
    rows = {it: await gateway.approval(it, expiresInMs=hours[it] * 3_600_000) for it in hours}
    names = {row["hitlId"]: name for name, row in rows.items()}
    ada = await visit(gateway)

    async def after(name, listing):
        page = await ada.get(f"/requests/{rows[name]['hitlId']}", **{"in": f"{listing}&limit=1"})
        link = page.all("a", id="next")
        return names[link[0].attributes["href"].split("?")[0].split("/")[-1]] if link else None

    for _ in ("open", "closed"):
        assert await after("C", "sort=oldest") == "D"
        assert await after("C", "sort=newest") == "B"
        assert await after("C", "view=all") == "B"
        assert await after("C", "view=closed") == "D"
        assert await after("C", "sort=expiry") == "B"  # it is the last, so back to the first
        await gateway.cancel(rows["C"])
    await gateway.cancel(rows["D"])
    assert await after("D", "sort=expiry") == "A"
    await gateway.cancel(rows["B"])
    assert await after("A", "sort=oldest") is None


async def test_someone_who_has_approved_is_told_so_and_can_only_deny(gateway, visit):
    ada, bob = await visit(gateway), await visit(gateway, "bob")
    approval = await gateway.approval(approvalsNeeded=2)
    grant = await ok(ask(gateway, THREE, approvalsNeeded=2), 201)

    for row, fields in ((approval, {}), (grant, {"capability": "0", "life": "0"})):
        page = await ada.act(row, "answer", action="0", **fields)

        assert "Your approval is counted" in page.text
        assert page.buttons[:3] == ["Sign out", "Add comment", "Deny"]
        assert (await bob.open(row)).buttons[2].startswith("Approve")


async def test_approve_comes_back_when_an_edit_has_cleared_ones_approval(gateway, visit):
    row, ada = await ask_refund(gateway, approvalsNeeded=2), await visit(gateway)
    await gateway.approve(row)
    values = {**row["payload"]["editable"]["values"], "amount": 5}

    await gateway.answer(row, {"actionId": "approve", "data": values}, by="bob")

    page = await ada.open(row)
    assert page.all("button", class_="button large approve")
    assert "Your approval is counted" not in page.text
