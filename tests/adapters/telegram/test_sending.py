"""Each send is one attempt, and each failure tells the outbox what to do next."""

import logging

import pytest

from adapters.simulators.telegram.errors import ApiError
from adapters.telegram.api import Api
from adapters.telegram.sending import Sender
from gateway.model.cards import Attachment, Button, Card, Quoted, Said, Span
from gateway.model.chats import Chat, Message
from gateway.model.settings import Bot
from gateway.ports.failures import ChatMovedError, DeliveryError, NotNowError, RefusedError
from tests.support.gateway import free_port
from tests.support.logs import log_everything

CARD = Card(
    "Deploy?",
    (Said((Span("Approval", bold=True),)), Quoted((Span("Deploy, @ada? https://example.com/1"),))),
    ((Button("Approve", "yes"),),),
)
CLOSED = Card("Deploy?", (*CARD.blocks, Said((Span("Approved"),))))


def chat_of(group, thread=None):
    return Chat("tg", str(group.id), thread)


@pytest.fixture
async def new_sender(telegram):
    apis = []

    def make(token=telegram.token, url=telegram.sim.url):
        apis.append(Api(Bot("tg", "telegram", token, "polling", url)))
        return Sender(apis[-1])

    yield make
    for api in apis:
        await api.request.shutdown()


@pytest.fixture
def sender(new_sender):
    return new_sender()


async def test_links_are_never_previewed_and_a_repeated_edit_is_no_error(sender, group):
    sent = await sender.post(chat_of(group), CARD, silent=True)
    (shown,) = group.messages
    assert shown.silent
    assert not shown.previews_links

    for _ in range(2):
        await sender.edit(Message(chat_of(group), str(sent.id)), CLOSED)

    assert shown.text.plain.endswith("Approved")
    assert shown.buttons == []
    assert not shown.previews_links


async def test_a_refused_drawing_is_sent_again_plain_with_its_buttons(telegram, sender, group):
    telegram.sim.faults.fail_next("sendMessage", ApiError(400, "Bad Request: ENTITIES_TOO_LONG"))

    await sender.post(chat_of(group), CARD, silent=False)

    (shown,) = telegram.messages()
    assert shown.text.startswith("Approval\n\n> Deploy")
    assert shown.buttons == {"Approve": "yes"}
    assert shown.pings == ()


async def test_someone_whom_the_bot_never_met_costs_the_others_no_mention(telegram, sender, group):
    names = (Span("ada", mention=telegram.users["ada"]), Span(", "), Span("eve", mention="404"))

    await sender.post(chat_of(group), Card("Deploy?", (*CARD.blocks, Said(names))), silent=False)

    (shown,) = telegram.messages()
    assert telegram.pinged(shown) == ["ada"]
    assert shown.text.endswith("ada, eve")
    assert shown.quoted.startswith("Deploy")


async def test_a_card_that_is_refused_plain_too_is_refused_for_good(telegram, sender, group):
    refusal = ApiError(400, "Bad Request: reply markup is too long")
    telegram.sim.faults.fail_next("sendMessage", refusal, times=3)

    with pytest.raises(RefusedError, match="markup is too long"):
        await sender.post(chat_of(group), CARD, silent=False)

    assert len(telegram.sim.calls) == 2


async def test_a_chat_that_refuses_is_asked_once_and_the_fix_is_named(telegram, sender, group):
    telegram.remove_bot(telegram.hitl_chat)
    newcomer = telegram.sim.add_person("newcomer")
    forum = telegram.add_group("Forum", forum=True)
    fixes = {
        chat_of(group): "Add the bot to the chat again",
        Chat("tg", str(newcomer.user.id)): "press Start",
        Chat("tg", "-100999"): "Check the id",
        chat_of(forum, "77"): "send /id in the topic",
    }

    for chat, fix in fixes.items():
        with pytest.raises(RefusedError, match=fix):
            await sender.post(chat, CARD, silent=False)

    assert len(telegram.sim.calls) == len(fixes)


async def test_an_upgraded_group_gives_its_new_id(telegram, sender, ada):
    basic = telegram.add_group("Small", basic=True)
    supergroup = ada.upgrade(basic)

    with pytest.raises(ChatMovedError) as moved:
        await sender.post(chat_of(basic), CARD, silent=False)

    assert moved.value.new_id == str(supergroup.id)


async def test_topic_one_is_general(telegram, sender):
    forum = telegram.add_group("Forum", forum=True)

    await sender.post(chat_of(forum, "1"), CARD, silent=False)

    assert [message.topic for message in forum.messages] == [None]


async def test_a_burst_stops_before_telegram_has_to_refuse_it(telegram, sender, group):
    with pytest.raises(NotNowError):
        for _ in range(60):
            await sender.post(chat_of(group), CARD, silent=False)

    assert telegram.account.flood.refusals == 0
    await sender.post(Chat("tg", telegram.team_chat), CARD, silent=False)


async def test_after_a_request_to_wait_the_chat_is_left_alone(telegram, sender, group):
    telegram.flood_limit_next_post(600)

    with pytest.raises(NotNowError) as told:
        await sender.post(chat_of(group), CARD, silent=False)
    with pytest.raises(NotNowError):
        await sender.post(chat_of(group), CARD, silent=False)

    assert told.value.seconds == 600
    assert len(telegram.sim.calls) == 1


async def test_a_file_arrives_exactly_in_its_topic_and_pings_nobody(telegram, sender, ada):
    forum = telegram.add_group("Forum", forum=True)
    topic = ada.create_topic(forum, "Deploys")
    whole = "a\tb\r\n😀" * 5000

    await sender.attach(chat_of(forum, str(topic)), Attachment("all.txt", "@ada /go " * 200, whole))

    assert telegram.files() == [whole]
    assert forum.messages[-1].topic == topic
    assert forum.messages[-1].text.entities == ()


@pytest.mark.parametrize("fault", ["wrong", "mistyped", "unreachable", "echoed"])
async def test_a_failure_keeps_the_card_queued_and_the_token_secret(
    telegram, new_sender, group, caplog, monkeypatch, fault
):
    log_everything(caplog, monkeypatch)
    secret = telegram.token.partition(":")[2]
    telegram.sim.faults.fail_next("sendMessage", ApiError(500, f"No /bot{telegram.token}/ here"))
    settings = {
        "wrong": {"token": f"1:{secret}"},
        "mistyped": {"token": f"{telegram.token} é"},
        "unreachable": {"url": f"http://127.0.0.1:{free_port()}"},
        "echoed": {},
    }

    with pytest.raises(DeliveryError) as failure:
        await new_sender(**settings[fault]).post(chat_of(group), CARD, silent=False)

    assert not isinstance(failure.value, RefusedError)
    logging.getLogger(__name__).error("As the outbox might log it", exc_info=failure.value)
    assert "[redacted]" in caplog.text
    assert secret not in caplog.text
