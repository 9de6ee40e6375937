"""Uploading and fetching: limits, quotas, and who gets a file."""

import asyncio
import json
import random
from contextlib import AsyncExitStack
from hashlib import sha256

from sqlalchemy import select

from gateway.app import server
from gateway.core.http import bodies
from gateway.infra.db.schema import attachments
from gateway.model.secrets import Encrypted
from tests.support.attachments import SECRET, fetch, png, upload, uploaded
from tests.support.gateway import token_of
from tests.support.outcomes import gist
from tests.support.raw_http import chunk, connection_to, head
from tests.support.replicas import share_key, start_all
from tests.support.waiting import until

MIB = 1024 * 1024
FORM = {
    "Authorization": f"Bearer {token_of('ci')}",
    "Content-Type": "multipart/form-data; boundary=b",
}
START = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
END = b"\r\n--b--\r\n"


async def test_text_is_redacted_before_it_is_stored_and_its_first_digest_is_encrypted(gateway):
    sent, stored = f"token {SECRET}\n".encode(), b"token [redacted]\n"

    file = (await upload(gateway, sent, 'Größe "neu".log')).json()

    file_id = file["attachmentId"]
    assert file == {
        "attachmentId": file_id,
        "filename": 'Größe "neu".log',
        "mediaType": "text/plain",
        "size": len(stored),
        "sha256": sha256(stored).hexdigest(),
        "hiddenCharacters": len(SECRET),
    }
    assert (await gateway.approval(attachments=[file_id]))["payload"]["attachments"] == [file]
    assert (await fetch(gateway, file_id)).content == stored
    on_disk = b"".join(it.read_bytes() for it in (gateway.folder / "data").glob("*.db*"))
    assert stored in on_disk
    assert SECRET.encode() not in on_disk
    assert sha256(sent).hexdigest().encode() not in on_disk
    row = await gateway.ctx.read(lambda tables: tables.db.execute(select(attachments)).one())
    as_sent = Encrypted(file_id, row.key_id, row.nonce, row.sha256_as_sent)
    assert gateway.ctx.cipher.decrypt(as_sent) == sha256(sent).hexdigest()


async def test_only_its_uploader_and_the_readers_of_its_requests_get_a_file(gateway):
    agent, sibling = await gateway.register("one"), await gateway.register("two")
    callers = {"agent": agent, "sibling": sibling}
    callers |= {name: name for name in ("ci", "other", "ada", "cleo", "dan")}

    async def who_gets(file_id):
        seen = {name: gist(await fetch(gateway, file_id, by)) for name, by in callers.items()}
        assert set(seen.values()) == {"200", "404 not_found"}
        return {name for name, result in seen.items() if result == "200"}

    own, agents = await uploaded(gateway, b"a plan"), await uploaded(gateway, b"a plan", by=agent)
    assert await who_gets(own) == {"ci"}
    await gateway.approval(attachments=[own])
    assert await who_gets(own) == {"ci", "ada"}
    await gateway.question(attachments=[own], addressee="cleo")
    assert await who_gets(own) == {"ci", "ada", "cleo"}
    await gateway.question(attachments=[agents], by=agent)
    assert await who_gets(agents) == {"agent", "ci", "ada"}
    assert gist(await gateway.http.get(f"/v1/attachments/{own}")) == "401 unauthorized"
    assert gist(await upload(gateway, b"a plan", by="ada")) == "403 separation"


async def test_a_browser_is_told_to_draw_an_image_and_only_to_save_anything_else(gateway):
    for content, name, media_type, disposition in (
        (png(), "a.html", "image/png", "inline; filename*=UTF-8''a.html"),
        (b"<svg/>", "a.svg", "text/plain", "attachment; filename*=UTF-8''a.svg"),
        (
            b"<html>",
            "é; x=y.png",
            "text/plain",
            "attachment; filename*=UTF-8''%C3%A9%3B%20x%3Dy.png",
        ),
    ):
        headers = (await fetch(gateway, await uploaded(gateway, content, name), "ci")).headers

        assert headers["content-type"] == media_type
        assert headers["content-disposition"] == disposition
        assert headers["x-content-type-options"] == "nosniff"
        assert headers["content-security-policy"].startswith("sandbox; default-src 'none'")


async def test_a_file_may_have_ten_mebibytes_and_a_bad_form_is_explained(gateway):
    largest = random.Random(1).randbytes(10 * MIB)
    assert (await fetch(gateway, await uploaded(gateway, largest), "ci")).content == largest
    assert gist(await upload(gateway, largest + b"x")) == "413 too_large"
    for start in (
        head("/v1/attachments", FORM | {"Content-Length": 11 * MIB}),
        head("/v1/attachments", FORM | {"Transfer-Encoding": "chunked"}) + chunk(b"x" * 11 * MIB),
    ):
        async with connection_to(gateway) as connection:
            await connection.send(start)
            status, said = await connection.reply()
        assert (status, "over the limit of 10 MiB" in said) == (413, True)

    for body, content_type, advice in (
        (START + END, None, "The file is empty"),
        (START + b"cut short", None, "curl -F file=@"),
        (START + b"1\r\n" + START + b"2" + END, None, "Send one file"),
        (START.replace(b'"file"', b'"upload"') + b"x" + END, None, "the field `file`"),
        (START.replace(b'; filename="a.txt"', b"") + b"x" + END, None, "curl -F file=@"),
        (b"{}", "application/json", "multipart/form-data"),
        (b"x", "multipart/form-data", "multipart/form-data"),
        (b"", "", "multipart/form-data"),
    ):
        headers = FORM if content_type is None else FORM | {"Content-Type": content_type}
        reply = await gateway.http.post("/v1/attachments", content=body, headers=headers)
        assert (gist(reply), advice in reply.text) == ("422 invalid_input file", True), body


async def test_each_mebibyte_that_arrives_earns_a_slow_upload_more_time(gateway, monkeypatch):
    monkeypatch.setattr(bodies, "PATIENCE_SECONDS", 1)
    monkeypatch.setattr(server, "BODY_SECONDS", 1)
    most = START + png() + bytes(9 * MIB)

    async with connection_to(gateway) as connection:
        length = {"Content-Length": len(most) + len(END)}
        await connection.send(head("/v1/attachments", FORM | length) + most)
        await asyncio.sleep(1.2)  # a slow line
        await connection.send(END)
        status, said = await connection.reply()

    assert (status, json.loads(said)["mediaType"]) == (201, "image/png")


async def test_a_key_with_too_many_uploads_under_way_holds_up_only_itself(gateway):
    async def answers(status):
        return (await upload(gateway, png() + bytes(7 * MIB))).status_code == status

    async with AsyncExitStack() as stalled:
        for _ in range(25):
            connection = await stalled.enter_async_context(connection_to(gateway))
            await connection.send(head("/v1/attachments", FORM | {"Content-Length": 10 * MIB}))
        await until(lambda: answers(429), "the refusal")
        await uploaded(gateway, b"a plan", by="other")
    await until(lambda: answers(201), "room again")


async def test_a_quota_is_exact_across_replicas_and_a_repeat_takes_none_of_it(
    postgres, new_gateway
):
    database = postgres.new_database()
    replicas = [new_gateway(database=database) for _ in range(2)]
    for replica in replicas:
        share_key(replica)
        replica.add_key("small", attachmentQuotaMiB=1)
    await start_all(replicas)
    files = [bytes([65 + number]) * (MIB // 4) for number in range(6)]

    replies = await asyncio.gather(
        *(upload(replica, file, by="small") for file in files for replica in replicas)
    )

    stored = {reply.json()["attachmentId"] for reply in replies if reply.is_success}
    refused = [reply for reply in replies if not reply.is_success]
    assert len(stored) == 4
    assert [gist(reply) for reply in refused] == ["413 too_large file"] * 4
    assert "has 1.0 MiB of attachments" in refused[0].text
    for file_id in stored:
        content = (await fetch(replicas[1], file_id, "small")).content
        assert await uploaded(replicas[0], content, by="small") == file_id
    agent = await replicas[0].register("helper", by="small")
    assert gist(await upload(replicas[1], b"x", by=agent)) == "413 too_large file"
    await uploaded(replicas[0], files[0], by="other")
