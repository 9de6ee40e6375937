"""What could never end as its asker meant is refused when it is asked."""

DENY_BY_DEFAULT = {"onTimeout": "default", "defaultResponse": {"actionId": "deny"}}


async def refusal(gateway, body, by="ci"):
    response = await gateway.call("POST", "/v1/requests", body, by=by)
    assert response.status_code == 422, response.text
    return response.json()["error"]


async def test_what_should_happen_at_a_deadline_needs_one(gateway):
    approval = {"kind": "approval", "title": "Go?"}
    for at_the_deadline in (DENY_BY_DEFAULT, {"onTimeout": "escalate"}):
        for no_deadline in ({}, {"blocking": True, "expiresInMs": None}):
            error = await refusal(gateway, {**approval, **at_the_deadline, **no_deadline})
            assert error["param"] == "expiresInMs"
        await gateway.approval(**at_the_deadline, blocking=True)  # it has the manifest's


async def test_a_route_whose_last_tier_lapses_is_deadline_enough(new_gateway):
    gateway = new_gateway()
    gateway.config["routes"] = {"brief": [{"to": ["owners"], "timeout": "50ms"}]}
    await gateway.start()

    row = await gateway.approval(route="brief", **DENY_BY_DEFAULT)

    assert (await gateway.decided(row))["outcome"]["timedOut"]


async def test_the_command_line_names_the_flag_that_a_default_needs(gateway):
    for no_deadline in (["--detach"], ["--expires", "never"]):
        ran = await gateway.cli("ask", "Region?", "-o", "eu", "--default", "eu", *no_deadline)

        assert ran.code == 2
        assert "--expires" in ran.err


async def test_a_choice_of_sources_needs_a_source(gateway):
    choice = {"intent": "source_choice"}
    agent = await gateway.register("reader")

    for body, by in ((choice, "ci"), ({**choice, "available": []}, "ci"), (choice, agent)):
        assert (await refusal(gateway, body, by))["param"] == "available"
