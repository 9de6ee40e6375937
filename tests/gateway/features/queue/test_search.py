import pytest

from gateway.features.queue.sql import History
from gateway.infra.text.search import without_markdown_marks
from tests.support.queue import ids, listed, pending, store, titles

EDIT = {"schema": {"type": "object", "properties": {"to": {"type": "string"}}}}


async def test_search_ignores_letter_case_and_unicode_form_in_any_script(ctx):
    spellings = {
        "Straße": "STRASSE",
        "ПРИВЕТ мир": "привет МИР",
        "ΟΔΟΣΤΡΩΜΑ": "οδος",
        "İstanbul": "istanbul",
        "ılık": "ILIK",
        "cafe\u0301": "CAFÉ",
        "ＡＰＩ 本番環境": "api 本番",
        "موافقة": "وافق",
    }
    await store(ctx, *map(pending, spellings))

    for title, typed in spellings.items():
        assert await titles(ctx, q=typed) == {title}


async def test_wildcards_escapes_and_nul_are_plain_characters(ctx):
    marks = ["%", "_", "\\", "/", "\0", "'", " ", "x"]
    await store(ctx, *(pending(f"a{mark}b") for mark in marks))

    for mark in marks:
        assert await titles(ctx, q=f"a{mark}b") == {f"a{mark}b"}
    assert await titles(ctx, q="\0") == {"a\0b"}
    assert await titles(ctx, q="％") == {"a%b"}
    assert len(await titles(ctx, q="b")) == len(marks)


async def test_search_looks_in_the_words_of_a_request_and_not_in_its_metadata(gateway):
    agent = await gateway.register("Scribe")
    approval = await gateway.approval(
        "alpha",
        message="bravo **to** `eu`",
        tags=["India"],
        producer="juliett",
        operation="charlie",
        runId="delta",
        agentId=agent["agentId"],
        links=[{"type": "pr", "id": "1", "title": "echo"}],
        metadata={"note": "zulu"},
    )
    question = await gateway.question("foxtrot", options=["golf", "hotel"], by="other")

    for word in ("alpha", "bravo", "charlie", "delta", "echo", "scribe"):
        assert await listed(gateway, q=word) == ids([approval]), word
    for word in ("india", "juliett", "key:ci", "bravo to eu", "**to**", approval["hitlId"].upper()):
        assert await listed(gateway, q=word) == ids([approval]), word
    for word in ("foxtrot", "golf", "other", question["hitlId"][:13], question["hitlId"][-8:]):
        assert await listed(gateway, q=word) == ids([question]), word
    for word in ("zulu", "title", "alpha bravo", "alphabravo", "hitl", "alpha\u2001bravo"):
        assert await listed(gateway, q=word) == [], word


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Drop ***all*** the ~~old~~ _user_ __tables__", "Drop all the old user tables"),
        ("Run **`rm *.log`** in tmp_dir", "Run rm *.log in tmp_dir"),
        ('See [the **plan**](https://example.com/a_b "Plan") first', "See the plan first"),
        (r"It costs 2\*3 \_now", "It costs 2*3 _now"),
    ],
)
def test_markdown_is_searched_as_it_reads(written, read):
    assert without_markdown_marks(written) == read


async def test_a_redacted_secret_cannot_be_guessed_by_searching(gateway):
    row = await gateway.approval(operation="deploy --token ghp_" + "a1B2" * 9)

    assert await listed(gateway, q="deploy --token") == ids([row])
    assert await listed(gateway, q="a1B2") == []


async def test_the_index_follows_edits_and_deletions_and_changes_no_match(gateway_on_each_database):
    gateway = gateway_on_each_database
    said = await gateway.approval('Say "abc bcd" OR NOT* to 東京都?')
    edited = await gateway.approval(
        call={"name": "pay", "arguments": {"to": "zebra"}}, editable=EDIT
    )
    await gateway.answer(edited, {"actionId": "approve", "data": {"to": "okapi"}})

    for text in ('"abc bcd"', "or not*", "東京都", "東京", said["hitlId"][-9:]):
        assert await listed(gateway, q=text) == ids([said]), text
    assert await listed(gateway, q="abcd") == []  # it has both of these trigrams
    assert await listed(gateway, q="okapi") == ids([edited])

    await gateway.ctx.write(lambda txn: History(txn.db).delete([edited["hitlId"]]))
    assert await listed(gateway, q="okapi") == []
    if not gateway.config["database"]:
        check = "INSERT INTO search_index (search_index, rank) VALUES ('integrity-check', 1)"
        await gateway.ctx.write(lambda txn: txn.db.exec_driver_sql(check))
