"""Going away and coming back, as a person's key does it, and quiet hours."""

from datetime import timedelta

from gateway.model import clock
from gateway.model.json_model import iso

SETTINGS = "/v1/me/settings"


def from_now(**length):
    return iso(clock.now() + timedelta(**length))


async def go_away(gateway, person):
    return await _put(gateway, person, from_now(days=7))


async def come_back(gateway, person):
    return await _put(gateway, person, None)


async def away_until(gateway, person):
    return (await gateway.call("GET", SETTINGS, by=person)).json()["awayUntil"]


def is_away(gateway, person):
    """What a gateway in this process would judge an answer by."""
    return gateway.ctx.config.listed(person).away


def quiet_now(gateway, *names):
    now = clock.now()
    hours = f"{now - timedelta(hours=1):%H:%M}-{now + timedelta(hours=1):%H:%M}"
    for person in gateway.config["people"]:
        if person["name"] in names:
            person["quietHours"] = hours


async def _put(gateway, person, until):
    response = await gateway.call("PUT", SETTINGS, {"awayUntil": until}, by=person)
    assert response.status_code == 200, response.text
    return response.json()
