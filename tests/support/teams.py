"""A finance team whose members change."""

from tests.support.waiting import until


def add_finance(gateway, *members, route=None):
    """Approvals go to the group finance, or along the route, and need two people."""
    gives = {"approvalsNeeded": 2, **({"route": route} if route else {"to": ["group:finance"]})}
    gateway.config["rules"] = [{"name": "refunds", "when": 'key == "ci"', **gives}]
    set_finance(gateway, *members)


def set_finance(gateway, *members):
    for person in gateway.config["people"]:
        person["groups"] = ["finance"] if person["name"] in members else []


async def steps(gateway, row):
    return [step["type"] for step in (await gateway.read(row))["timeline"]]


async def has_step(gateway, row, step, times=1):
    async def it_has():
        return (await steps(gateway, row)).count(step) == times

    await until(it_has, f"the step {step}")
