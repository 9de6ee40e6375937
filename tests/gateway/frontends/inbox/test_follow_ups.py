"""The inbox shows what changed in a revision, and what came of an approval."""


async def test_a_revision_shows_its_diff_and_the_voided_version_leads_to_it(gateway, visit):
    first = await gateway.approved(operation="pay <b>40</b>")
    second = await gateway.approval(operation="pay 4\u202e", supersedes=first["hitlId"])
    assert (await gateway.claim(first, "pay <b>40</b>")).status_code == 409
    ada = await visit(gateway)

    older = await ada.open(first)
    newer = await ada.get(older.href("newer version"))

    assert "Voided" in older.one("section", id="follow-up").text
    assert "This approval is void" in older.one("section", id="timeline").text
    assert newer.one("code", class_="removed").text == "- pay <b>40</b>\n"
    assert newer.one("code", class_="added").text == "+ pay 4\\u202e\n"
    assert second["hitlId"] in newer.text
    assert newer.href("earlier version").endswith(first["hitlId"])


async def test_a_result_is_shown_whole_and_marked_in_the_queue(gateway, visit):
    row, summary = await gateway.approved(), "<i>No disk.</i> " * 50 + "End."
    await gateway.claim(row)
    await gateway.report(row, ok=False, summary=summary)
    ada = await visit(gateway)

    shown = (await ada.open(row)).one("section", id="follow-up").text

    assert ("It failed" in shown, summary in shown) == (True, True)
    assert (await ada.get(view="all")).one("span", class_="badge bad").text == "Failed"
