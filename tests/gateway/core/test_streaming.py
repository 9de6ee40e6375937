"""An event stream costs little while it has nothing to read, and is closed if nobody reads it."""

from tests.support.events import listening
from tests.support.gateway import token_of
from tests.support.raw_http import connection_to, head
from tests.support.waiting import until


async def test_a_stream_is_not_woken_by_what_it_may_not_read_and_misses_nothing(
    gateway_on_each_database,
):
    gateway = gateway_on_each_database
    async with listening(gateway, by="other") as events:
        (idle,) = await until(lambda: list(gateway.ctx.idle_streams), "the stream to catch up")
        for _ in range(3):
            await gateway.approved()
        await until(lambda: idle.position >= 6, "the stream to be moved along")
        assert idle in gateway.ctx.idle_streams

        own = await gateway.approval(by="other")

        assert (await anext(events))["data"]["hitlId"] == own["hitlId"]


async def test_a_stream_that_is_resumed_far_back_gets_each_event_once_and_in_order(gateway):
    opened = [(await gateway.approved())["hitlId"] for _ in range(120)]

    async with listening(gateway, after="0") as events:
        heard = [(await anext(events))["data"]["hitlId"] for _ in range(240)]

    assert heard[::2] == heard[1::2] == opened


async def test_no_character_in_an_event_can_pass_for_the_end_of_a_line(gateway):
    message = "é\x85\u2028\u2029😀"
    async with listening(gateway) as events:
        await gateway.approval(message=message)

        assert (await anext(events))["data"]["payload"]["message"] == message


async def test_a_stream_that_nobody_reads_is_closed(gateway, monkeypatch):
    monkeypatch.setattr("gateway.app.server.STALL_SECONDS", 0.05)
    options = [{"label": str(n), "description": "d" * 10_000} for n in range(50)]
    question = {"kind": "question", "questions": [{"question": "Which?", "options": options}]}
    for _ in range(24):  # more than the sockets' buffers hold
        await gateway.open(question)
    headers = {"Authorization": f"Bearer {token_of('ci')}", "Last-Event-ID": "0"}

    async with connection_to(gateway) as connection:
        await connection.send(head("/v1/events", headers, "GET"))

        # The writes fail only once the gateway has closed its end.
        assert await connection.send_until_cut_off(b"\r\n", pause=0.05)
