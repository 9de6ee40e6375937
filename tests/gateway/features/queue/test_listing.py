import json

from tests.support.queue import ids, listed, listing


async def test_each_filter_finds_what_was_asked_and_answered(gateway_on_each_database):
    gateway = gateway_on_each_database
    place = {"agentId": "a1", "runId": "r1", "sessionId": "s1", "feature": "f1", "entity": "e1"}
    deploy = await gateway.approval(producer="ci", tags=["prod", "eu", "eu"], **place)
    region = await gateway.question(producer="bot", tags=["eu"], expiresInMs=3_600_000)
    refund = await gateway.approval("Refund?", producer="shop", expiresInMs=3_600_000)
    await gateway.approve(deploy)
    await gateway.cancel(refund)

    for params, rows in [
        ({}, [refund, region, deploy]),
        *(({name: value}, [deploy]) for name, value in place.items()),
        ({"run_id": "r1"}, [deploy]),
        ({"runId": "R1"}, []),
        ({"status": "pending"}, [region]),
        ({"status": ["answered", "cancelled"]}, [refund, deploy]),
        ({"kind": "question"}, [region]),
        ({"producer": ["bot", "shop"]}, [refund, region]),
        ({"tag": ["prod", "eu"]}, [region, deploy]),
        ({"tag": "eu", "kind": "approval"}, [deploy]),
        ({"responder": "person"}, [deploy]),
        ({"capability": "eu"}, []),
        ({"closesWithinHours": 1.5}, [region]),
        ({"closesWithinHours": 0.5}, []),
        ({"stuck": True}, []),
        ({"q": "REFUND"}, [refund]),
    ]:
        assert await listed(gateway, **params) == ids(rows), params


async def test_requests_are_found_and_counted_by_who_asked_governed_and_approved(new_gateway):
    gateway = new_gateway()
    gateway.config["routes"] = {"desk": [{"to": ["owners"]}]}
    gateway.config["rules"] = [{"name": "money", "when": "'pay' in tags", "approvalsNeeded": 2}]
    await gateway.start()
    paid, half_paid = [await gateway.approval(tags=["pay"]) for _ in range(2)]
    wiped = await gateway.approval(by="other", risk="dangerous", route="desk")
    refused = await gateway.approval(by=await gateway.register("planner"))
    for row, by in ((paid, "ada"), (half_paid, "ada"), (paid, "bob"), (wiped, "bob")):
        await gateway.approve(row, by)
    await gateway.answer(refused, {"actionId": "deny"})
    role = refused["context"]["askedBy"]

    for params, rows in [
        ({"askedBy": "key:ci"}, [refused, half_paid, paid]),
        ({"askedBy": role}, [refused]),
        ({"askedBy": ["key:other", role]}, [refused, wiped]),
        ({"risk": "high"}, [wiped]),
        ({"rule": "money"}, [half_paid, paid]),
        ({"route": "desk"}, [wiped]),
        ({"verdict": "denied"}, [refused]),
        ({"approvedBy": "ada"}, [paid]),
        ({"approvedBy": ["ada", "bob"]}, [wiped, paid]),
    ]:
        assert await listed(gateway, **params) == ids(rows), params
    facets = (await listing(gateway, facets=True))["facets"]
    assert facets["askedBy"] == {"key:ci": 3, "key:other": 1, role: 1}
    filtered = await listing(gateway, facets=True, askedBy="key:ci", status="answered")
    assert filtered["facets"]["askedBy"] == {"key:ci": 2, "key:other": 1, role: 1}
    assert facets["approvedBy"] == {"ada": 1, "bob": 2}
    assert (facets["rule"], facets["route"]) == ({"money": 2}, {"desk": 1})

    gateway.config["rules"][0]["name"] = "payments"
    await gateway.reload()
    await gateway.approve(half_paid, "bob")
    assert await listed(gateway, rule="payments") == ids([half_paid])


async def test_only_a_list_of_pending_requests_starts_with_the_oldest(gateway):
    rows = ids([await gateway.approval(), await gateway.approval()])

    assert await listed(gateway, status="pending") == rows
    assert await listed(gateway, status=["pending", "answered"]) == rows[::-1]


async def test_rows_are_plain_unless_full_detail_is_asked_for(gateway):
    row = await gateway.approval()

    assert await listing(gateway) == {"items": [row], "nextCursor": None}
    assert (await listing(gateway, detail="full"))["items"] == [await gateway.read(row)]


async def test_each_facet_is_counted_under_all_the_other_filters(gateway_on_each_database):
    gateway = gateway_on_each_database
    await gateway.approval(producer="ci", agentId="a1", expiresInMs=3_600_000)
    await gateway.approval(producer="ci", expiresInMs=48 * 3_600_000)
    await gateway.approval(producer="shop")
    await gateway.question(producer="ci")
    await gateway.approve(await gateway.approval(producer="ci"))
    filters = {"kind": "approval", "producer": "ci", "facets": True, "limit": 1}

    assert (await listing(gateway, **filters))["facets"] == {
        "kind": {"approval": 3, "question": 1},
        "producer": {"ci": 3, "shop": 1},
        "agent": {"a1": 1},
        "responder": {"person": 1},
        "askedBy": {"key:ci": 3},
        "risk": {"moderate": 3},
        "rule": {},
        "route": {},
        "verdict": {"approved": 1},
        "approvedBy": {"ada": 1},
        "tag": {},
        "capability": {},
        "status": {"pending": 2, "answered": 1},
        "stuck": {"true": 0},
        "closing": {"true": 1},
    }
    facets = (await listing(gateway, closesWithinHours=72, **filters))["facets"]
    assert (facets["closing"], facets["status"]) == ({"true": 2}, {"pending": 2})


async def test_someone_who_is_no_owner_learns_nothing_of_other_requests(gateway_on_each_database):
    gateway = gateway_on_each_database
    theirs = await gateway.question("Lunch?", addressee="cleo", producer="kitchen")
    probes = [{}, {"q": "merger"}, {"producer": "legal"}, {"tag": "deal"}, {"limit": 1}]
    before = [await listing(gateway, "cleo", facets=True, **probe) for probe in probes]

    secret = {"producer": "legal", "tags": ["deal"], "agentId": "counsel", "expiresInMs": 600_000}
    await gateway.question("Merger?", addressee="dan", **secret)
    await gateway.approve(await gateway.approval("Merger?", **secret))

    assert [await listing(gateway, "cleo", facets=True, **probe) for probe in probes] == before
    assert before[0]["items"] == [theirs]


async def test_bad_input_is_refused_by_the_name_of_its_parameter(gateway):
    for name, values in {
        "staus": ["pending"],
        "status": ["open", "", ["pending"] * 51],
        "kind": ["aproval"],
        "responder": ["ada"],
        "askedBy": ["ci", " "],
        "risk": ["grave"],
        "verdict": ["yes"],
        "runId": ["", "a\0b", ["r1", "r2"]],
        "q": ["x" * 1001],
        "stuck": ["maybe"],
        "closesWithinHours": ["soon", "0", "-1", "nan", "inf", "1e30"],
        "window": ["week", "2026-02-30/2026-03-01", "2026-03-02/2026-03-01", "/", "a/b/c"],
        "sort": ["best"],
        "cursor": ["abc", "A" * 44],
        "limit": ["0", "201", "1.5", "²"],
        "detail": ["all"],
        "facets": ["2"],
    }.items():
        for value in values:
            response = await gateway.call("GET", "/v1/requests", **{name: value})
            error = response.json()["error"]
            assert (response.status_code, error["code"]) == (422, "invalid_input"), (name, value)
            assert error["param"] == name
            assert error["message"].startswith(name)


async def test_sayso_list_filters_counts_and_follows_cursors(gateway):
    rows = [await gateway.approval(f"Ship {n}?", tags=["prod"], runId="r1") for n in range(3)]
    await gateway.question()
    filters = ["--status=pending", "--tag=prod", "--run=r1", "-q", "ship", "--window=today"]
    filters += ["--asked-by=key:ci", "--risk=safe", "--risk=moderate"]

    table = await gateway.cli("list", *filters, "--facets")
    paged = await gateway.cli("list", *filters, "--all", "--limit=2", "--full", "--json")

    assert "Ship 2?" in table.out
    assert "Which region?" not in table.out
    assert "kind: approval 3" in table.out
    assert ids(json.loads(paged.out)["items"]) == ids(rows)
