"""The simulated Web API is as strict as Slack's, as the real SDK sees it."""

import asyncio

import pytest
from slack_sdk.errors import SlackApiError

from adapters.simulators.slack.workspace import BOT_USER

HITL = "C0HITL"


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **extra):
    return {"type": "section", "text": plain(text), **extra}


def mrkdwn(text, **extra):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **extra}}


def button(label="Go", **extra):
    return {"type": "button", "text": plain(label), **extra}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


def rich(*runs):
    return {"type": "rich_text", "elements": [{"type": "rich_text_quote", "elements": list(runs)}]}


def checkboxes(count, **extra):
    options = [{"text": plain("a"), "value": str(index)} for index in range(count)]
    return {"type": "checkboxes", "options": options, **extra}


def modal(**changes):
    return {"type": "modal", "title": plain("Reply"), "blocks": [section("a")], **changes}


async def refusal(call):
    with pytest.raises(SlackApiError) as raised:
        await call
    return raised.value.response


BREACHES = [
    ([section("a")] * 51, "/blocks"),
    ([section("a" * 3001)], "/blocks/0/text/text"),
    ([section("😀" * 1501)], "/blocks/0/text/text"),
    ([section("")], "/blocks/0/text/text"),
    ([{"type": "section", "fields": [plain("a")] * 11}], "/blocks/0/fields"),
    ([{"type": "header", "text": plain("a" * 151)}], "/blocks/0/text/text"),
    ([{**mrkdwn("a"), "type": "header"}], "/blocks/0/text/type"),
    ([{"type": "context", "elements": [plain("a")] * 11}], "/blocks/0/elements"),
    ([actions()], "/blocks/0/elements"),
    ([actions(*[button()] * 26)], "/blocks/0/elements"),
    ([actions(button("a" * 76))], "/blocks/0/elements/0/text/text"),
    ([actions(button(value="a" * 2001))], "/blocks/0/elements/0/value"),
    ([actions(button(style="success"))], "/blocks/0/elements/0/style"),
    ([actions(*[button(action_id="a")] * 2)], "/blocks/0/elements/1/action_id"),
    ([section("a", block_id="b")] * 2, "/blocks/1/block_id"),
    ([actions(checkboxes(11))], "/blocks/0/elements/0/options"),
    ([actions(checkboxes(1, initial_options=[{}]))], "/blocks/0/elements/0/initial_options/0"),
    ([rich({"type": "text", "text": ""})], "/blocks/0/elements/0/elements/0/text"),
    ([rich({"type": "link", "url": "not a url"})], "/blocks/0/elements/0/elements/0/url"),
    ([{"type": "banner"}], "/blocks/0/type"),
]


async def test_each_breach_of_a_block_limit_is_refused_with_its_pointer(slack, client):
    slack.sim.flood_limits.enforced = False
    for blocks, pointer in BREACHES:
        response = await refusal(client.chat_postMessage(channel=HITL, text="a", blocks=blocks))

        assert response["error"] == "invalid_blocks"
        assert response["response_metadata"]["messages"][0].endswith(f"[json-pointer:{pointer}]")
    assert slack.messages() == []


async def test_blocks_at_their_limits_are_accepted(slack, client):
    row = actions(*[button("a" * 75, value="a" * 2000)] * 25)
    await client.chat_postMessage(
        channel=HITL, text="a", blocks=[section("a" * 3000), row, *[section("a")] * 48]
    )

    assert len(slack.messages()) == 1


async def test_text_has_a_limit_in_total_and_a_lower_one_in_updates(slack, client):
    too_much = client.chat_postMessage(channel=HITL, text="a", blocks=[section("a" * 3000)] * 5)
    assert (await refusal(too_much))["error"] == "msg_blocks_too_long"

    posted = await client.chat_postMessage(channel=HITL, text="a" * 40_001)
    assert len(slack.messages()[0].text) == 40_000
    update = client.chat_update(channel=HITL, ts=posted["ts"], text="a" * 4001)
    assert (await refusal(update))["error"] == "msg_too_long"


async def test_an_update_without_blocks_removes_them(slack, client):
    posted = await client.chat_postMessage(channel=HITL, text="a", blocks=[actions(button())])
    assert slack.messages()[0].buttons

    await client.chat_update(channel=HITL, ts=posted["ts"], text="b")

    assert not slack.messages()[0].buttons


@pytest.mark.parametrize(
    ("text", "block", "pings", "hidden_links"),
    [
        ("<!channel>", section("<!here> @here"), ("@channel",), ()),
        ("a", mrkdwn("@here `<@U0ADA>`"), ("@here", "@U0ADA"), ()),
        ("a", mrkdwn("@here &lt;!here&gt; <http://a|b>", verbatim=True), (), ("http://a",)),
        ("a", {"type": "markdown", "text": "[b](http://a) <!subteam^S1>"}, ("@S1",), ("http://a",)),
        ("a", rich({"type": "broadcast", "range": "here"}), ("@here",), ()),
        ("a", rich({"type": "link", "url": "http://a", "text": "<!here>"}), (), ("http://a",)),
    ],
)
async def test_it_knows_whom_a_message_pings(slack, client, text, block, pings, hidden_links):
    await client.chat_postMessage(channel=HITL, text=text, blocks=[block])

    (shown,) = slack.messages()
    assert (shown.pings, shown.hidden_links) == (pings, hidden_links)


async def test_an_ephemeral_shows_in_a_thread_only_once_it_has_replies(slack, client):
    root = (await client.chat_postMessage(channel=HITL, text="root"))["ts"]
    where = {"channel": HITL, "user": slack.users["ada"], "thread_ts": root}

    await client.chat_postEphemeral(text="unseen", **where)
    slack.people["bob"].say(HITL, "a reply", thread=root)
    await client.chat_postEphemeral(text="seen", **where)

    assert slack.notices("ada") == ["seen"]


async def test_threads_are_flat_and_come_in_short_pages(slack, client):
    ada = slack.people["ada"]
    root = latest = ada.say(HITL, "root")
    for number in range(12):
        latest = ada.say(HITL, str(number), thread=latest.ts)

    replies = await client.conversations_replies(channel=HITL, ts=root.ts, limit=200)
    pages = [[message["text"] for message in page["messages"]] async for page in replies]
    history = await client.conversations_history(channel=HITL)

    assert [len(page) for page in pages] == [6, 6, 3]
    assert pages[-1] == ["root", "10", "11"]
    assert [message["text"] for message in history["messages"]] == ["root"]


async def test_typed_text_is_escaped_and_linked(slack, client):
    slack.people["ada"].say(HITL, "a<b && @bob #team https://x.example/?a&b me@x.example")

    (message,) = (await client.conversations_history(channel=HITL))["messages"]

    assert message["text"] == (
        "a&lt;b &amp;&amp; <@U0BOB> <#C0TEAM|team> <https://x.example/?a&amp;b> "
        "<mailto:me@x.example|me@x.example>"
    )


async def test_a_user_id_takes_posts_but_not_updates(slack, client):
    posted = await client.chat_postMessage(channel=slack.users["ada"], text="a")
    update = client.chat_update(channel=slack.users["ada"], ts=posted["ts"], text="b")

    assert posted["channel"] == slack.dm("ada")
    assert (await refusal(update))["error"] == "channel_not_found"


async def test_membership_scopes_and_tokens_are_checked(slack, client):
    async def error_of_a_post():
        return (await refusal(client.chat_postMessage(channel=HITL, text="a")))["error"]

    slack.sim.workspace.channels[HITL].members.remove(BOT_USER)
    assert await error_of_a_post() == "not_in_channel"
    slack.remove_bot(HITL)
    assert await error_of_a_post() == "channel_not_found"
    slack.sim.workspace.scopes.remove("chat:write")
    assert await error_of_a_post() == "missing_scope"
    client.token = slack.sim.workspace.app_token
    assert await error_of_a_post() == "not_allowed_token_type"
    client.token = "xoxb-wrong"
    assert await error_of_a_post() == "invalid_auth"


async def test_a_flood_in_one_channel_is_told_when_to_retry(slack, client):
    posts = [client.chat_postMessage(channel=HITL, text="a") for _ in range(60)]

    results = await asyncio.gather(*posts, return_exceptions=True)

    limited = next(result.response for result in results if isinstance(result, SlackApiError))
    assert (limited.status_code, limited.headers["Retry-After"]) == (429, "1")
    assert await client.chat_postMessage(channel=slack.team_chat, text="a")


async def test_a_trigger_opens_one_modal_while_it_is_fresh(slack, client):
    async def error_of(trigger):
        return (await refusal(client.views_open(trigger_id=trigger, view=modal())))["error"]

    used, stale = (slack.sim.triggers.issue(slack.users["ada"]) for _ in range(2))
    await client.views_open(trigger_id=used, view=modal())
    slack.sim.triggers.expire_all()

    assert slack.people["ada"].modal
    assert await error_of(used) == "exchanged_trigger_id"
    assert await error_of(stale) == "expired_trigger_id"
    assert await error_of("made-up") == "invalid_trigger_id"


async def test_views_have_limits_of_their_own(slack, client):
    field = {"type": "input", "label": plain("a"), "element": {"type": "plain_text_input"}}
    for view, pointer in [
        (modal(title=plain("a" * 25)), "/view/title/text"),
        (modal(private_metadata="a" * 3001), "/view/private_metadata"),
        (modal(blocks=[section("a")] * 101), "/view/blocks"),
        (modal(blocks=[field]), "/view"),
    ]:
        trigger = slack.sim.triggers.issue(slack.users["ada"])
        response = await refusal(client.views_open(trigger_id=trigger, view=view))
        assert response["response_metadata"]["messages"][0].endswith(f"[json-pointer:{pointer}]")

    home = {"type": "home", "blocks": [section("a" * 3000)] * 100}
    too_large = client.views_publish(user_id=slack.users["ada"], view=home)
    assert (await refusal(too_large))["error"] == "view_too_large"
    await client.views_publish(user_id=slack.users["ada"], view={**home, "blocks": [field]})
    assert slack.sim.workspace.homes[slack.users["ada"]]["blocks"] == [field]


async def test_a_failed_call_does_nothing_but_one_with_a_lost_response_does(slack, client):
    slack.sim.faults.fail_next("chat.postMessage", times=2)
    slack.lose_next_post_response()

    for text in ("failed", "failed", "lost"):
        assert (await refusal(client.chat_postMessage(channel=HITL, text=text))).status_code == 503

    assert [shown.text for shown in slack.messages()] == ["lost"]


async def test_a_held_call_takes_effect_on_release(slack, client):
    hold = slack.sim.faults.hold_next("chat.postMessage")
    posting = asyncio.create_task(client.chat_postMessage(channel=HITL, text="a"))
    await hold.reached.wait()
    assert slack.messages() == []

    hold.release()
    await posting

    assert len(slack.messages()) == 1
