import sqlite3
from contextlib import closing

from tests.support.secrets import SECRET, ask_secret, fetch, give_secret
from tests.support.waiting import until

VARIABLE = "SAYSO_ENCRYPTION_KEY"
KEY = "0123456789abcdef" * 2


async def restart(gateway):
    await gateway.stop()
    await gateway.start()


async def test_only_the_asking_key_behind_the_request_gets_it(new_gateway):
    gateway = new_gateway()
    gateway.add_key("auditor", capabilities=["hitl:read", "hitl:write"])
    gateway.add_key("boss", supervisor={"maxRisk": "restricted"})
    await gateway.start()
    agent = await gateway.register("coder")
    ref = await give_secret(gateway, await ask_secret(gateway, by=agent))

    fetched = await fetch(gateway, ref)

    assert fetched.json() == {"value": SECRET}
    assert fetched.headers["cache-control"] == "no-store"
    unknown = await fetch(gateway, "sec_unknown")
    for other in (agent, "other", "auditor", "boss", "ada"):
        refused = await fetch(gateway, ref, other)
        assert (refused.status_code, refused.text) == (404, unknown.text)


async def test_a_key_that_a_model_holds_does_not_get_what_it_asked_for(new_gateway):
    gateway = new_gateway()
    gateway.add_key("assistant", model=True)
    await gateway.start()

    ref = await give_secret(gateway, await ask_secret(gateway, by="assistant"))

    assert (await fetch(gateway, ref, "assistant")).status_code == 404


async def test_a_key_gets_it_only_within_its_sessions(new_gateway):
    gateway = new_gateway()
    gateway.add_key("app", sessions=["a-*", "b-*"])
    await gateway.start()
    first = await give_secret(gateway, await ask_secret(gateway, by="app", sessionId="a-1"))
    second = await give_secret(gateway, await ask_secret(gateway, by="app", sessionId="b-1"))

    gateway.config["keys"][-1]["sessions"] = ["b-*"]
    await restart(gateway)

    assert [(await fetch(gateway, ref, "app")).status_code for ref in (first, second)] == [404, 200]


async def test_after_its_time_it_is_refused_and_then_deleted(gateway):
    lasting = await give_secret(gateway, await ask_secret(gateway))
    gateway.config["secretTtlHours"] = 1e-7
    await restart(gateway)
    brief = await give_secret(gateway, await ask_secret(gateway))

    async def is_refused():
        return (await fetch(gateway, brief)).status_code == 404

    def only_the_other_is_stored():
        with closing(sqlite3.connect(gateway.folder / "data" / "sayso.db")) as db:
            return db.execute("SELECT ref FROM secrets").fetchall() == [(lasting,)]

    await until(is_refused)
    await restart(gateway)  # it sweeps at once, and then each minute
    await until(only_the_other_is_stored)


def test_a_short_key_stops_start_up_and_is_not_shown(folder):
    folder.write(".env", f"{VARIABLE}=hunter2\n")

    error = str(folder.error())

    assert VARIABLE in error
    assert "openssl rand" in error
    assert "hunter2" not in error


def test_no_hook_can_be_handed_the_key(folder):
    folder.write(".env", f"{VARIABLE}={KEY}\n")
    folder.markdown(
        "a.hook.md", f'event: hitl:responded\nrun: [cat]\nenv: {{K: "${{{VARIABLE}}}"}}'
    )

    assert "gateway's own secrets" in folder.error().message
