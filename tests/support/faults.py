"""Steps that the fault tests share. Each works on any chat driver."""

from uuid import uuid4

from tests.support.waiting import until

_POSTING = {"telegram": "sendMessage", "slack": "chat.postMessage"}


def hold_next_post(chat, *, done=False):
    """Keep the next post waiting: before the platform shows it or, if `done`, after."""
    return chat.sim.faults.hold_next(_POSTING[chat.platform], done=done)


async def flood(gateway, chat, count, /, **fields):
    """Open requests while the first one's post is kept waiting. Returns that hold, and the rows."""
    hold = hold_next_post(chat)
    rows = [await gateway.approval(f"Flood {number}?", **fields) for number in range(count)]
    await hold.reached.wait()
    return hold, rows


async def card_of(gateway, chat, row):
    """Wait until the request's card is posted and recorded, and return it."""
    prefix = f"{chat.bot}:"

    async def posted():
        copies = (await gateway.read(row))["delivery"]["copies"]
        return [each for each in copies if each["messageId"] and each["chat"].startswith(prefix)]

    latest = (await until(posted, f"a {chat.platform} card"))[-1]
    where = latest["chat"].split(":")[1]
    direct = {user: chat.dm(person) for person, user in chat.users.items()}
    messages = chat.messages(direct.get(where, where))
    return next(shown for shown in messages if shown.id == latest["messageId"])


async def caught_up(gateway, chat):
    """Wait until the HITL chat's queue is empty. This posts a detached card, which goes last."""
    await card_of(gateway, chat, await gateway.approval(f"Marker {uuid4().hex}"))


async def told_times(chat, person, containing, times):
    def count():
        return sum(containing in notice for notice in chat.notices(person))

    await until(lambda: count() >= times, f"{person} to be told {containing!r} {times} times")


async def is_pending(gateway, row):
    return (await gateway.read(row))["requestStatus"] == "pending"


def own_words(card):
    """The lines of a card that are not set apart as someone else's."""
    text = card.text
    for line in card.quoted.splitlines():
        text = text.replace(line, "", 1)
    return text


def choices(question, *labels, **fields):
    return {"question": question, "options": [{"label": label} for label in labels], **fields}
