"""What each credential may do. A credential either asks or decides as a person, never both."""

from tests.support.gateway import LISTED, token_of
from tests.support.outcomes import APPROVAL, DENY, QUESTION, TEXT, gist, readers, try_open

KEYS = {name: name for name in ("ci", "other", *LISTED)}


async def test_a_call_without_a_known_bearer_token_is_unauthorized(gateway):
    good = token_of("ci")
    for header in ("", "Bearer", f"Basic {good}", good, f"Bearer {good}x", "Bearer sayso_agent_x"):
        headers = {"Authorization": header} if header else {}
        response = await gateway.http.post("/v1/requests", json=APPROVAL, headers=headers)
        assert gist(response) == "401 unauthorized", header
    assert await try_open(gateway, APPROVAL, headers={"Authorization": f"bearer {good}"}) == "201"


async def test_an_asking_key_withdraws_its_own_and_its_agents_but_answers_nothing(gateway):
    agent = await gateway.register("coder")
    approval, question = await gateway.approval(), await gateway.question()
    its_agents = await gateway.question(by=agent)

    assert gist(await gateway.approve(approval, by="ci")) == "403 separation"
    assert gist(await gateway.answer(approval, DENY, by="ci")) == "403 separation"
    assert gist(await gateway.answer(question, TEXT, by="ci")) == "403 separation"
    assert gist(await gateway.answer(its_agents, TEXT, by="ci")) == "403 tier"
    assert gist(await gateway.approve(approval, by="other")) == "403 human_only"
    assert gist(await gateway.answer(question, TEXT, by="other")) == "403 tier"
    for row in (approval, question, its_agents):
        assert (await gateway.cancel(row, by="other")).status_code == 403
        assert (await gateway.cancel(row)).json()["respondedBy"] == "key:ci"


async def test_an_agent_withdraws_its_own_and_answers_its_descendants_questions(gateway):
    root = await gateway.register("root")
    child, sibling = [await gateway.register(name, by=root) for name in ("child", "sibling")]
    leaf = await gateway.register("leaf", by=child)
    question, approval = await gateway.question(by=child), await gateway.approval(by=child)
    risky = await gateway.question(by=child, risk="dangerous")
    agents = {"root": root, "child": child, "sibling": sibling, "leaf": leaf}

    assert await readers(gateway, question, KEYS | agents) == {"ci", "ada", "bob", "root", "child"}
    for outsider in (child, sibling, leaf):
        assert gist(await gateway.answer(question, TEXT, by=outsider)) == "403 scope"
    assert gist(await gateway.approve(approval, by=root)) == "403 human_only"
    assert gist(await gateway.answer(approval, DENY, by=root)) == "403 human_only"
    assert gist(await gateway.answer(risky, TEXT, by=root)) == "403 human_only"
    assert (await gateway.cancel(question, by=root)).status_code == 403
    assert gist(await gateway.cancel(approval, by=child)) == "200"
    assert (await gateway.answer(question, TEXT, by=root)).json()["outcome"]["responder"] == "agent"


async def test_a_person_reads_what_is_addressed_to_them_and_opens_nothing(gateway):
    row = await gateway.question(addressee="cleo")

    assert await readers(gateway, row, KEYS) == {"ci", "ada", "bob", "cleo"}
    assert await try_open(gateway, APPROVAL, by="ada") == "403 separation"
    registering = await gateway.call("POST", "/v1/agents", {"name": "mine"}, by="ada")
    assert gist(registering) == "403 separation"


async def test_a_persons_key_in_a_models_hands_can_only_stop_what_is_human_only(new_gateway):
    gateway = new_gateway()
    gateway.add_key("copilot", person="ada", model=True)
    await gateway.start()
    choice = [{"id": "a", "label": "A"}, {"id": "b", "label": "B"}]
    approval, risky = await gateway.approval(), await gateway.question(risk="high")
    refused = [
        (approval, {"actionId": "approve"}),
        (approval, {"customReply": "go on"}),
        (await gateway.approval(actions=choice), {"actionId": "a"}),
        (risky, TEXT),
    ]

    for row, response in refused:
        assert gist(await gateway.answer(row, response, by="copilot")) == "403 human_only"
    assert gist(await gateway.answer(approval, DENY, by="copilot")) == "200"
    assert gist(await gateway.cancel(risky, by="copilot")) == "200"
    assert gist(await gateway.answer(await gateway.question(), TEXT, by="copilot")) == "200"


async def test_a_key_with_sessions_acts_only_in_those(new_gateway):
    gateway = new_gateway()
    gateway.add_key("web", sessions=["web-*"])
    gateway.add_key("desk", person="ada", sessions=["web-*"])
    await gateway.start()

    assert await try_open(gateway, APPROVAL, by="web") == "403 scope"
    assert await try_open(gateway, {**APPROVAL, "sessionId": "my-web-1"}, by="web") == "403 scope"
    registering = await gateway.call("POST", "/v1/agents", {"name": "a"}, by="web")
    assert gist(registering) == "403 scope"
    inside = await gateway.approval(by="web", sessionId="web-1")
    outside = await gateway.approval(sessionId="batch-1")
    same_name = await gateway.approval(sessionId="web-1")
    limited = {"web": "web", "desk": "desk"}
    assert await readers(gateway, inside, limited) == {"web", "desk"}
    assert await readers(gateway, same_name, limited) == {"desk"}
    assert await readers(gateway, outside, limited) == set()
    assert gist(await gateway.approve(outside, by="desk")) == "403 scope"
    assert gist(await gateway.approve(inside, by="desk")) == "200"


async def test_capabilities_widen_reading_and_stopping_but_never_approving(new_gateway):
    gateway = new_gateway()
    gateway.add_key("reader", capabilities=["hitl:read"])
    gateway.add_key("blind", capabilities=["hitl:write"])
    gateway.add_key("janitor", capabilities=["hitl:read", "hitl:write"])
    gateway.add_key("star", capabilities=["*"])
    gateway.write("role-auditor.md", "---\ncapabilities: [hitl:read, hitl:write]\n---\n")
    gateway.write("role-almighty.md", "---\ncapabilities: ['*']\n---\n")
    await gateway.start()
    holders = {name: name for name in ("reader", "blind", "janitor", "star")}
    for role in ("auditor", "almighty"):
        holders[role] = await gateway.register(role, role=role, by="other")
    row, question = await gateway.approval(), await gateway.question()

    assert await readers(gateway, row, holders) == {"reader", "janitor", "auditor"}
    for name, holder in holders.items():
        assert (await gateway.approve(row, by=holder)).status_code == 403
        assert (await gateway.answer(question, TEXT, by=holder)).status_code == 403
        stopping = [
            await gateway.answer(await gateway.approval(), DENY, by=holder),
            await gateway.cancel(await gateway.approval(), by=holder),
        ]
        expected = 200 if name in ("janitor", "auditor") else 403
        assert [reply.status_code for reply in stopping] == [expected] * 2, name


async def test_an_agent_loses_its_token_when_its_key_leaves_the_config(gateway):
    agent = await gateway.register("coder")
    await gateway.stop()
    gateway.config["keys"] = [key for key in gateway.config["keys"] if key["name"] != "ci"]
    await gateway.start()

    assert await try_open(gateway, QUESTION, by=agent) == "401 unauthorized"
