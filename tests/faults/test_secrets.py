"""No token or secret shows in the log, an error, a row, a card or the database."""

from tests.support.faults import card_of
from tests.support.gateway import token_of
from tests.support.waiting import until

PASSWORD = "hunter2-Zq81xv"


async def test_failures_logged_at_debug_level_leak_nothing(telegram, slack, new_gateway):
    gateway = await new_gateway(telegram, slack).spawn("--log-level=debug")
    agent = await gateway.register("coder", task=f"Log in with password={PASSWORD}")
    tokens = [telegram.token, slack.token, slack.sim.workspace.app_token]
    secrets = [*tokens, agent["token"], token_of("ci"), token_of("ada"), PASSWORD]
    text = f"{' '.join(secrets[:-1])} PGPASSWORD={PASSWORD}"
    words = {"message": text, "operation": text, "metadata": {"log": [text]}}
    row = await gateway.approval(by=agent, **words)
    cards = [await card_of(gateway, chat, row) for chat in (telegram, slack)]
    replies = [
        await gateway.call("POST", "/v1/requests", {"kind": "approval", "title": [text]}),
        await gateway.call("GET", "/v1/events", by={"token": telegram.token}),
        await gateway.cancel(row, reason=text),
    ]
    cards += [await telegram.closed(cards[0]), await slack.closed(cards[1])]

    telegram.outage(True)
    await slack.sim.stop()
    failing = await gateway.approval(**words)

    async def both_failed():
        return all(c["lastError"] for c in (await gateway.read(failing))["delivery"]["copies"])

    await until(both_failed)
    replies.append(await gateway.call("GET", "/readyz", by="ada"))
    rows = [await gateway.read(row), await gateway.read(failing)]
    await gateway.kill()

    files = [gateway.log_path, *(gateway.folder / "data").glob("sayso.db*")]
    places = {path.name: path.read_bytes().decode(errors="replace") for path in files}
    places |= {"cards": str(cards), "rows": str(rows), "replies": str([r.text for r in replies])}
    assert "failed" in places["gateway.log"]
    assert "PGPASSWORD=[redacted]" in places["sayso.db"] + places["sayso.db-wal"]
    assert [(name, s) for name, held in places.items() for s in secrets if s in held] == []
