"""A session that is used through two replicas."""

import asyncio

from tests.support.replicas import start_all
from tests.support.responses import add_helper, runs


async def test_follow_ups_that_race_at_two_replicas_make_one_turn(new_replicas):
    replicas = new_replicas(count=2)
    for replica in replicas:
        add_helper(replica, env={"OUT": str(replicas[0].folder)})
    first, second = await start_all(replicas)
    opening = {"model": "helper", "input": "choice"}
    asked = (await first.call("POST", "/v1/responses", opening)).json()

    def answer(replica, region):
        item = {"type": "input_response", "input_request_id": asked["output"][0]["id"]}
        body = {"previous_response_id": asked["id"], "input": [{**item, "answer": region}]}
        return replica.call("POST", "/v1/responses", body)

    ends = await asyncio.gather(answer(first, "eu"), answer(second, "us"))

    won, lost = sorted(ends, key=lambda end: end.status_code)
    assert (won.json()["status"], lost.status_code, runs(first)) == ("completed", 409, 2)
    assert lost.json()["error"]["detail"]["next_response_id"] == won.json()["id"]
