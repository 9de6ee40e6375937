import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.inbox import login_link

SIGNED_OUT = "Sign in to Sayso"


def sql(gateway, statement):
    (file,) = (gateway.folder / "data").glob("*.db")
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(statement).fetchall()


async def test_opening_a_link_spends_nothing_and_its_button_works_once(gateway, visit):
    link = await login_link(gateway, "cleo")
    previewer, cleo, latecomer = [await visit(gateway, None) for _ in range(3)]
    await latecomer.get(link)

    assert (await previewer.get(link)).buttons == ["Sign in as cleo"]
    assert SIGNED_OUT in (await previewer.get()).text
    assert "Sign out" in (await cleo.use(link)).buttons
    for page in (await latecomer.post(link), await latecomer.get(link)):
        assert (page.status, page.buttons) == (401, [])
    assert SIGNED_OUT in (await latecomer.get()).text


async def test_of_many_who_press_at_once_one_gets_in(gateway_on_each_database, visit):
    link = await login_link(gateway_on_each_database)
    visitors = [await visit(gateway_on_each_database, None) for _ in range(6)]
    for visitor in visitors:
        await visitor.get(link)

    pages = await asyncio.gather(*(visitor.post(link) for visitor in visitors))

    assert sorted(page.status for page in pages) == [200, 401, 401, 401, 401, 401]


async def test_links_and_sessions_end_when_their_time_is_up(gateway, visit):
    ada, late = await visit(gateway), await visit(gateway, None)
    link = await login_link(gateway)
    await late.get(link)

    sql(gateway, "UPDATE sign_ins SET expires_at = expires_at - 10 * 60 * 1000")
    assert (await late.post(link)).status == 401
    assert SIGNED_OUT not in (await ada.get()).text

    sql(gateway, "UPDATE sign_ins SET expires_at = expires_at - 30 * 24 * 3600 * 1000")
    assert SIGNED_OUT in (await ada.get()).text


async def test_tokens_are_stored_hashed_and_serve_one_purpose(gateway, visit):
    ada, other = await visit(gateway), await visit(gateway, None)
    name, session = next(item for item in ada.http.cookies.items() if "session" in item[0])
    link_token = (await login_link(gateway)).rpartition("/")[2]

    stored = str(sql(gateway, "SELECT * FROM sign_ins"))
    assert "ada" in stored
    assert session not in stored
    assert link_token not in stored
    assert (await other.get(f"/login/{session}")).status == 401
    other.http.cookies.set(name, link_token)
    assert SIGNED_OUT in (await other.get()).text
    assert (await ada.http.get("/v1/requests")).status_code == 401


async def test_signing_out_ends_the_session_on_the_server(gateway, visit):
    ada, copied = await visit(gateway), await visit(gateway, None)
    copied.http.cookies = ada.http.cookies
    assert SIGNED_OUT not in (await copied.get()).text

    assert SIGNED_OUT in (await ada.post("/logout")).text
    assert SIGNED_OUT in (await copied.get()).text


async def test_a_removed_person_gets_nothing_even_if_the_name_returns(gateway, visit):
    row = await gateway.approval()
    ada, bob = await visit(gateway), await visit(gateway, "bob")
    link, everyone = await login_link(gateway, "bob"), dict(gateway.config)
    without_bob = {
        part: [entry for entry in everyone[part] if entry["name"] != "bob"]
        for part in ("people", "keys")
    }

    for config in (without_bob, everyone):
        await gateway.stop()
        gateway.config.update(config)
        await gateway.start()
        assert (await bob.act(row, "answer", action="0")).status == 401
        assert SIGNED_OUT in (await bob.get("/live")).text
        assert (await bob.get(link)).status == 401
    assert (await ada.get()).titles == ["Deploy v2?"]


async def test_a_forged_post_changes_nothing(gateway, visit):
    row = await gateway.approval()
    ada, bob, stranger = (
        await visit(gateway),
        await visit(gateway, "bob"),
        await visit(gateway, None),
    )
    fields = {"action": "0", "note": "x", "ids": row["hitlId"], "verdict": "approve"}
    paths = [f"/requests/{row['hitlId']}/{verb}" for verb in ("answer", "reply", "cancel")]

    for path in (*paths, "/bulk", "/logout", "/status/jobs/x/retry", "/status/copies/x/retry"):
        for token in ("", "é", bob.csrf):
            assert (await ada.post(path, csrf=token, **fields)).status == 403
        assert (await ada.post(path, {"Sec-Fetch-Site": "same-site"}, **fields)).status == 403
        assert (await stranger.post(path, csrf=ada.csrf, **fields)).status == 401
        assert (await ada.http.get(path, params=fields)).status_code == 405

    assert (await ada.get()).titles == ["Deploy v2?"]


async def test_another_site_cannot_sign_a_visitor_in_as_someone_else(gateway, visit):
    link = await login_link(gateway, "dan")
    dan, visitor = await visit(gateway, None), await visit(gateway, None)
    await dan.get(link)

    assert (await visitor.post(link, csrf=dan.csrf)).status == 403
    assert (await dan.post(link)).status == 200


async def test_a_signed_out_visitor_is_told_how_and_lands_where_they_wanted(gateway, visit):
    path = f"/requests/{(await gateway.approval())['hitlId']}?in=kind%3Dapproval"
    visitor = await visit(gateway, None)

    told = await visitor.get(path)
    landed = await visitor.use(await login_link(gateway))

    assert "sayso login" in told.text
    assert "Deploy" not in told.response.text
    assert landed.response.url == gateway.url + path


@pytest.mark.parametrize("wanted", ["//example.invalid", "/\\example.invalid", "https://a.invalid"])
async def test_signing_in_never_leads_to_another_site(gateway, visit, wanted):
    ada = await visit(gateway)

    response = await ada.http.get("/login", params={"next": wanted}, follow_redirects=False)

    assert response.headers["location"] == "/"


async def test_every_page_forbids_framing_caching_referrers_and_inline_code(gateway, visit):
    row = await gateway.approval()
    ada = await visit(gateway)

    for path in ("/", "/status", f"/requests/{row['hitlId']}", "/requests/x", "/login/x"):
        headers = (await ada.get(path)).response.headers
        policy = headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert (headers["cache-control"], headers["referrer-policy"]) == ("no-store", "no-referrer")


async def test_behind_an_https_proxy_cookies_are_secure_and_links_keep_its_path(new_gateway, visit):
    gateway = new_gateway()
    gateway.config["server"]["publicUrl"] = "https://example.invalid/sayso"
    await gateway.start()
    path = (await login_link(gateway)).removeprefix("https://example.invalid/sayso")
    proxy = await visit(gateway, None)
    offer = await proxy.get(path)
    cookie = {"Cookie": offer.response.headers["set-cookie"].partition(";")[0]}

    spent = await gateway.http.post(path, data={"csrf": proxy.csrf}, headers=cookie)

    assert offer.one("script").attributes["src"].startswith("/sayso/static/")
    assert spent.headers["location"] == "/sayso/"
    session = spent.headers.get_list("set-cookie")[0]
    assert session.startswith("__Host-")
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(session.split("; "))


async def test_the_login_command_takes_a_name_and_explains_a_wrong_one(gateway, visit):
    named, wrong = await asyncio.gather(
        gateway.cli("login", "cleo", "--json", by=None), gateway.cli("login", "cloe", by=None)
    )

    page = await (await visit(gateway, None)).get(json.loads(named.out)["url"])
    assert page.buttons == ["Sign in as cleo"]
    assert (wrong.code, wrong.out) == (2, "")
    assert "`cleo`" in wrong.err
