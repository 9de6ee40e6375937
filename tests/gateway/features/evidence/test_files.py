"""A request's files go to each chat with its card, once, and a card says which could not."""

from tests.support.attachments import SECRET, png, uploaded
from tests.support.faults import card_of, own_words

_UPLOADING = {"telegram": "sendDocument", "slack": "files.completeUploadExternal"}


def files_in(chat):
    """Each file's name and bytes, and whether the chat draws it as an image."""
    if chat.platform == "slack":
        return [(it.name, it.content, it.is_image) for it in chat.sim.workspace.files if it.channel]
    sent = [it for it in chat.sim.sent_by(chat.account) if it.document]
    return [(it.document.filename, it.document.content, it.is_photo) for it in sent]


async def test_images_are_sent_as_images_and_other_files_as_files(chat, new_gateway, database):
    gateway = await new_gateway(chat, database=database).start()
    files = {"shot.png": png(), "plan.txt": f"use {SECRET}".encode(), "fake.png": b"<svg/>"}
    ids = [await uploaded(gateway, content, name) for name, content in files.items()]

    card = await card_of(gateway, chat, await gateway.approval(attachments=ids))

    assert files_in(chat) == [
        ("shot.png", png(), True),
        ("plan.txt", b"use [redacted]", False),
        ("fake.png", b"<svg/>", False),
    ]
    assert "2. plan.txt (14 Bytes; what looked like a secret is hidden)" in card.quoted
    await chat.press(card, "Approve", by="ada")
    assert "1. shot.png" in (await chat.closed(card)).quoted
    assert len(files_in(chat)) == 3


async def test_a_file_whose_receipt_was_lost_is_not_sent_twice(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    ids = [await uploaded(gateway, b"a plan", name) for name in ("a.txt", "b.txt")]
    chat.sim.faults.lose_next_response(_UPLOADING[chat.platform])

    card = await card_of(gateway, chat, await gateway.approval(attachments=ids))

    assert [name for name, _, _ in files_in(chat)] == ["a.txt", "b.txt"]
    assert "could not be sent" not in card.text


async def test_a_chat_that_takes_no_files_gets_the_card_which_says_so(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    chat.refuse_files(chat.hitl_chat)
    ids = [await uploaded(gateway, png(), "shot.png"), await uploaded(gateway, b"a plan")]

    card = await card_of(gateway, chat, await gateway.approval(attachments=ids))

    assert "Files 1 and 2 could not be sent to this chat. The inbox has them." in own_words(card)
    assert files_in(chat) == []


async def test_an_image_too_narrow_for_a_telegram_photo_goes_as_a_file(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    tall = png(width=10, height=900)
    row = await gateway.approval(attachments=[await uploaded(gateway, tall, "page.png")])

    await card_of(gateway, telegram, row)

    assert files_in(telegram) == [("page.png", tall, False)]
