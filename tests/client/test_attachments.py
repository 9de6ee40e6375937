"""Files and links, from the SDK and the command line."""

import asyncio
import json
from argparse import ArgumentTypeError
from asyncio.subprocess import PIPE

import pytest

from sayso import GatewayUnreachableError, InvalidInputError, UsageError
from sayso.cli.values import link
from sayso.drivers import aperform
from sayso.endpoint import Endpoint
from sayso.integrations.reviewing import Proposal, review
from tests.support.attachments import SECRET, fetch, png
from tests.support.gateway import SAYSO, token_of
from tests.support.waiting import until

MIB = 1024 * 1024
LOGIN_PAGE = b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\n<html>"


async def test_a_request_uploads_its_files_and_a_repeat_is_the_same_request(
    gateway, connect_either, tmp_path
):
    client, plan = connect_either(gateway), tmp_path / "Größe 计划.txt"
    plan.write_bytes(b"add 3\r\n")
    shot = await client.upload_attachment(("shot.png", png()))
    earlier = await client.upload_attachment(("a.json", "{}"))
    files = [plan, ("run.log", f"use {SECRET}"), shot, earlier.attachment_id]

    first = await client.request_approval("Apply?", attachments=files, idempotency_key="k")
    again = await client.request_approval("Apply?", attachments=files, idempotency_key="k")

    assert again.hitl_id == first.hitl_id
    reader = connect_either(gateway, by="ada")
    assert [(it.filename, await reader.get_attachment(it)) for it in first.attachments] == [
        (plan.name, b"add 3\r\n"),
        ("run.log", b"use [redacted]"),
        ("shot.png", png()),
        ("a.json", b"{}"),
    ]


async def test_a_bad_file_is_named_and_nothing_is_asked(gateway, connect, all_rows, tmp_path):
    client, good = connect(gateway), ("good.txt", "fine")
    for files, said in (
        ([good, tmp_path / "gone.txt"], "gone.txt: No such file"),
        ([tmp_path], "Is a directory"),
        ([("empty.txt", b"")], "empty.txt is empty"),
        ([("big.bin", bytes(10 * MIB + 1))], "big.bin is over the limit of 10 MiB"),
        ([good] * 11, "10 files, and this has 11"),
        ("plan.txt", "must be a list"),
        ([b"bytes with no name"], "its name and its content"),
    ):
        with pytest.raises(UsageError, match=said):
            await client.await_approval("Apply?", attachments=files)
    with pytest.raises(InvalidInputError, match=r"shot\.png: .*holds a secret"):
        await client.await_approval(
            "Apply?", attachments=[("shot.png", png() + token_of("ci").encode())]
        )

    assert await all_rows(gateway) == []


async def test_an_upload_outlasts_a_lost_reply_and_a_proxys_page_is_no_file(relay, connect):
    client = connect(relay)
    relay.faults.append("lose")
    file = await client.upload_attachment(("plan.txt", "add 3"))

    assert await client.get_attachment(file) == b"add 3"
    relay.faults.append(LOGIN_PAGE)
    with pytest.raises(GatewayUnreachableError, match="not as Sayso does"):
        await client.get_attachment(file)


async def test_an_interrupted_upload_asks_nobody(gateway, relay, connect, all_rows):
    relay.faults.append("hold")
    asking = connect(relay).await_approval("Apply?", attachments=[("plan.txt", "add 3")])
    task = asyncio.create_task(asking)
    await until(lambda: not relay.faults, "the upload")

    task.cancel()

    with pytest.raises(asyncio.CancelledError):
        await task
    assert await all_rows(gateway) == []


async def test_a_reviewers_card_carries_its_files(gateway, pending_row):
    fields = {"attachments": [("policy.txt", "Up to 50.")]}
    plan = review([Proposal("one", "Refund?", operation="refund 5", fields=fields)])
    reviewing = asyncio.create_task(aperform(Endpoint.resolve(gateway.url, token_of("ci")), plan))

    await gateway.answer(await pending_row(gateway), {"actionId": "approve"})

    (ruling,) = await reviewing
    assert [it.filename for it in ruling.request.attachments] == ["policy.txt"]


async def test_run_takes_files_and_links_and_show_lists_them(gateway, pending_row, tmp_path):
    async def sayso(*words, stdin=b""):
        env = gateway.env(SAYSO_URL=gateway.url, SAYSO_TOKEN=token_of("ci"))
        process = await asyncio.create_subprocess_exec(
            SAYSO, *words, env=env, cwd=tmp_path, stdin=PIPE, stdout=PIPE
        )
        out, _ = await process.communicate(stdin)
        assert process.returncode == 0
        return out.decode()

    (tmp_path / "shot.png").write_bytes(png())
    flags = ("--attach", "shot.png", "--attach", "-", "--link", "Build=https://ci.example/?n=4")
    running = asyncio.create_task(sayso("run", "--json", *flags, "--", "true", stdin=b"add 3\n"))
    row = await pending_row(gateway)
    await gateway.answer(row, {"actionId": "approve"})

    ran = json.loads(await running)
    shot, piped = (it["attachmentId"] for it in ran["payload"]["attachments"])
    assert (await fetch(gateway, shot)).content == png()
    assert (await fetch(gateway, piped)).content == b"add 3\n"
    shown = await sayso("show", row["hitlId"])
    assert f"{piped} stdin.txt (6 bytes)" in shown
    assert "Build https://ci.example/?n=4" in shown


def test_a_link_is_a_web_address_with_an_optional_title():
    url = "https://ci.example/login?next=https://other.example/?a=b"
    bare = {"type": "link", "id": "ci.example", "url": url}

    assert link(url) == link(f"={url}") == link(f"{url}\r\n") == bare
    assert link(f"Run, with x=1={url}") == {**bare, "title": "Run, with x=1"}
    for bad in ("ci.example", "Run=ftp://ci.example", "https:///path", ""):
        with pytest.raises(ArgumentTypeError, match="URL or TITLE=URL"):
            link(bad)
