"""`/metrics` and `/readyz` tell the truth."""

import sqlite3
from contextlib import closing

from prometheus_client.parser import text_string_to_metric_families

from gateway.services import readiness
from tests.support.gateway import token_of
from tests.support.hooks import add_hook
from tests.support.outcomes import DENY, gist
from tests.support.waiting import until


async def with_metrics(gateway, **options):
    gateway.config["server"]["metricsToken"] = token_of("metrics")
    return await gateway.start(**options)


async def scrape(gateway):
    """Each sample's value, by its name and its labels' values."""
    text = (await gateway.call("GET", "/metrics", by="metrics")).text
    return {
        " ".join([sample.name.removeprefix("sayso_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


async def test_metrics_follow_requests_and_their_follow_up_work(database, new_gateway):
    gateway = new_gateway(database=database)
    add_hook(gateway, "hopeless", sh="exit 1", attempts=1, event="hitl:voted")
    add_hook(gateway, "retried", sh="exit 1", attempts=10)
    before = await scrape(await with_metrics(gateway))

    await gateway.approved(producer="anything", tags=["at-all"])
    await gateway.answer(await gateway.approval(), DENY)
    await gateway.cancel(await gateway.question())
    waiting = await gateway.approval(approvalsNeeded=2)
    for person in ("cleo", "dan", "ada"):
        await gateway.approve(waiting, by=person)

    async def once_given_up():
        samples = await scrape(gateway)
        return samples if samples["outbox_given_up hook"] else None

    after = await until(once_given_up)
    assert after.keys() == before.keys()
    changed = {name: value for name, value in after.items() if value != before[name]}
    assert changed.pop("outbox_age_seconds hook") > 0
    assert changed.pop("time_to_answer_seconds_sum approval") > 0
    assert {name: value for name, value in changed.items() if is_a_count(name)} == {
        "pending": 1,
        "outcomes_total approval approved": 1,
        "outcomes_total approval denied": 1,
        "outcomes_total question closed": 1,
        "time_to_answer_seconds_count approval": 2,
        "refusals_total owner_only": 2,
        "outbox_depth hook": 3,
        "outbox_given_up hook": 1,
    }


async def test_replicas_count_each_outcome_once_and_agree_on_the_backlog(postgres, new_gateway):
    database = postgres.new_database()
    first, second = new_gateway(database=database), new_gateway(database=database)
    second.config["dataDir"] = str(first.folder / "data")
    await (await with_metrics(first)).approval()
    await (await with_metrics(second)).approve(await first.approval())

    scraped = [await scrape(first), await scrape(second)]

    assert [samples["pending"] for samples in scraped] == [1, 1]
    assert [samples["outcomes_total approval approved"] for samples in scraped] == [0, 1]


def is_a_count(name):
    return not name.startswith(("process_", "time_to_answer_seconds_bucket"))


async def test_only_the_metrics_token_reads_metrics_and_it_reads_nothing_else(gateway):
    off = await gateway.http.get("/metrics", headers={"Authorization": "Bearer"})
    assert (off.status_code, "server.metricsToken" in off.text) == (401, True)
    await gateway.stop()
    await with_metrics(gateway)

    assert gist(await gateway.http.get("/metrics")) == "401 unauthorized"
    assert gist(await gateway.call("GET", "/metrics", by="ci")) == "401 unauthorized"
    assert gist(await gateway.call("GET", "/metrics", by="metrics")) == "200"
    assert gist(await gateway.call("GET", "/v1/requests", by="metrics")) == "401 unauthorized"


async def test_a_database_that_takes_no_writes_is_not_ready(new_gateway, monkeypatch, caplog):
    gateway = await with_metrics(new_gateway())

    async def database_says(words):
        reply = await gateway.http.get("/readyz")
        return words in reply.json()["database"]["detail"] and reply.status_code

    with closing(sqlite3.connect(gateway.folder / "data/sayso.db", isolation_level=None)) as db:
        db.execute(
            "CREATE TRIGGER fault AFTER UPDATE ON facts BEGIN SELECT RAISE(FAIL, 'ouch'); END"
        )
        assert await until(lambda: database_says("cannot be written")) == 503
        assert (await scrape(gateway))["database_ready"] == 0
        assert "ouch" in caplog.text

        db.execute("DROP TRIGGER fault")
        db.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr(readiness, "_PATIENCE_SECONDS", 0.1)
        assert await database_says("has not answered") == 503
        assert (await gateway.http.get("/healthz")).status_code == 200
        db.rollback()

    assert await until(lambda: database_says("can be read and written")) == 200


async def test_a_broken_bot_need_not_take_the_gateway_out_of_service(telegram, new_gateway):
    gateway = new_gateway(telegram)
    good = gateway.config["bots"][0]
    gateway.config["bots"].append({**good, "name": "old", "token": "7:revoked", "role": "mailer"})
    await with_metrics(gateway, ready=False)

    async def good_bot_is_ready():
        return (await scrape(gateway))[f"bot_ready {good['name']}"]

    await until(good_bot_is_ready)
    assert (await scrape(gateway))["bot_ready old"] == 0
    assert (await gateway.http.get("/readyz")).status_code == 503
    assert (await gateway.http.get("/readyz?only=database")).status_code == 200
