"""The inbox's form, with no script."""

from tests.support.forms import NESTED, TRIP_DATA, ask_form, schema_with

TYPED = {"f0": " Oslo ", "f1": "1 200,50", "f2": "2027-04-03", "f3": "1", "f4": "0", "f6": "2"}


async def test_a_form_gives_typed_data_and_then_shows_it(gateway, visit):
    row, ada = await ask_form(gateway), await visit(gateway)
    assert (await ada.open(row)).one("input", name="f6").attributes["value"] == "2"

    page = await ada.act(row, "answer", **TYPED, f5=["2", "0"])

    assert (await gateway.read(row))["response"] == {"data": TRIP_DATA}
    assert "Submitted by ada" in page.text
    assert "hotel, visa" in page.text


async def test_errors_stand_by_their_fields_and_what_was_typed_is_kept(gateway, visit):
    row, ada = await ask_form(gateway), await visit(gateway)

    page = await ada.act(row, "answer", **{**TYPED, "f1": "1,200", "f3": "9", "f6": "2.5"})

    assert page.status == 422
    assert "Write 1200 or 1.20" in page.one("div", id="f1-errors").text
    assert "not one of the choices" in page.one("div", id="f3-errors").text
    assert "whole number" in page.one("div", id="f6-errors").text
    assert page.one("div", id="f0-errors").text == ""
    assert page.one("input", name="f1").attributes["value"] == "1,200"
    assert "checked" in page.one("input", name="f4", value="0").attributes
    assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_a_schema_beyond_the_model_gets_a_json_editor(gateway, visit):
    row, ada = await ask_form(gateway, NESTED), await visit(gateway)
    assert '"port": 80' in (await ada.open(row)).one("textarea", name="data").text

    for typed, complaint in {
        '{"hosts": [': "not valid JSON",
        "[1]": "JSON object",
        '{"hosts": [{"port": 1e999}]}': "too large",
        '{"hosts": [], "hosts": [{}]}': '"hosts" is given twice',
        '{"hosts": [], "sum": 12345678901234567.89}': "too many digits",
        '{"hosts": [{"port": "x"}]}': "hosts[0].port: Must be a whole number",
    }.items():
        page = await ada.act(row, "answer", data=typed)
        assert complaint in page.one("div", id="data-errors").text
        assert page.one("textarea", name="data").text == typed

    await ada.act(row, "answer", data='{"hosts": [{"port": 8}]}')
    assert (await gateway.read(row))["response"]["data"] == {"hosts": [{"port": 8}]}


async def test_a_cleared_default_never_comes_back_as_the_askers_own(gateway, visit):
    copy_to, nights = {"type": "string", "default": "all-staff"}, {"type": "integer", "default": 2}
    row = await ask_form(gateway, schema_with(copy_to=copy_to, nights=nights))
    ada = await visit(gateway)

    refused = await ada.act(row, "answer", f0="", f1="")
    await ada.act(row, "answer", f0="", f1="0")

    assert "would use its default" in refused.one("div", id="f1-errors").text
    assert (await gateway.read(row))["response"]["data"] == {"copy_to": "", "nights": 0}


async def test_a_schemas_text_stays_text(gateway, visit):
    markup = '"><script>alert(1)</script>'
    described = {"title": markup, "description": markup, "default": markup}
    schema = schema_with(a={"type": "string", **described}, b={"enum": [markup], **described})
    row, ada = await ask_form(gateway, schema), await visit(gateway)

    pages = [await ada.open(row), await ada.act(row, "answer", f0=markup, f1="0")]

    assert all("<script>alert" not in page.response.text for page in pages)
    assert all(markup in page.text for page in pages)


async def test_an_edited_text_keeps_the_line_ends_that_it_had(gateway, visit):
    ada = await visit(gateway)
    for line_end in ("\r\n", "\n"):
        script = {"type": "string", "default": f"echo one{line_end}echo two{line_end}"}
        row = await ask_form(gateway, responseSchema={"properties": {"script": script}})

        await ada.act(row, "answer", f0="echo one\r\necho three\r\n")

        sent = (await gateway.read(row))["response"]["data"]["script"]
        assert sent == f"echo one{line_end}echo three{line_end}"
