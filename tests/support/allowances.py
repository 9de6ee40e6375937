"""The calls that tests of allowances make."""

from tests.support.grants import read_grant

BUDGET = {"sum": "call.arguments.eur", "atMost": 500, "per": "1d"}


def allow(gateway, subject="key:ci", by="ada", **fields):
    body = {"subject": subject, "when": 'call.name == "refund"', "lifeHours": 1, **fields}
    return gateway.call("POST", "/v1/grants", body, by=by)


def refund_of(eur):
    return {"name": "refund", "arguments": {"eur": eur}}


async def refund(gateway, eur, **fields):
    return await gateway.approval("Refund?", call=refund_of(eur), **fields)


def passed_by(row):
    """The id of the grant that answered it, if one did."""
    return (row.get("outcome") or {}).get("grantId")


async def budget_of(gateway, grant):
    budget = (await read_grant(gateway, grant))["budget"]
    return budget["spent"], budget["left"]
