"""Someone with only the gateway's address learns whether it works, and no names."""

import asyncio

from tests.support.gateway import token_of


async def test_only_an_operator_is_told_who_the_bots_are(telegram, slack, new_gateway):
    gateway = new_gateway(telegram, slack)
    gateway.config["server"]["metricsToken"] = token_of("metrics")
    await gateway.start()

    async def details(by):
        reply = await (gateway.call("GET", "/readyz", by=by) if by else gateway.http.get("/readyz"))
        assert reply.status_code == 200
        return " ".join(bot["detail"] for bot in reply.json()["bots"].values())

    for stranger in (None, "unknown", "ci", "cleo"):
        assert await details(stranger) == "It is connected. It is connected."
    for operator in ("ada", "metrics"):
        assert "Polling as @" in await details(operator)
        assert "Connected to " in await details(operator)


async def test_a_503_does_not_say_where_the_database_is(postgres, new_gateway, caplog):
    gateway = await new_gateway(database=postgres.new_database()).start()

    await asyncio.to_thread(postgres.stop)
    try:
        replies = [
            await gateway.call("GET", "/v1/requests", by={"token": "sayso_agent_guess"}),
            await gateway.call("GET", "/readyz", by={"token": "sayso_agent_guess"}),
            await gateway.call("GET", "/v1/requests"),
            await gateway.http.get("/login/guess"),
        ]
    finally:
        await asyncio.to_thread(postgres.start)

    assert [reply.status_code for reply in replies] == [503] * 4
    assert [reply.text for reply in replies if "127.0.0.1" in reply.text] == []
    assert "127.0.0.1" in caplog.text
