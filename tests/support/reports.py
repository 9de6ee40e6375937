"""The calls that tests of reports make."""

from tests.support.allowances import refund_of


async def report(gateway, reader="ada", **params):
    """`Gateway.call` has a `by` of its own."""
    query = "&".join(f"{name}={value}" for name, value in params.items())
    return await gateway.call("GET", f"/v1/reports?{query}", by=reader)


async def counts(gateway, reader="ada", **params):
    """Each row's counts by its name, without those that are 0."""
    reply = await report(gateway, reader, **params)
    assert reply.status_code == 200, reply.text
    return {row.pop("name"): without_waits(row) for row in reply.json()["rows"]}


def without_waits(figures):
    return {name: count for name, count in figures.items() if count and not name.endswith("Ms")}


async def approve_often(gateway, times=10, call=None, **fields):
    """Return the last."""
    call = call or refund_of(5)
    return [await gateway.approved(call=call, **fields) for _ in range(times)][-1]
