"""One schema, filled in in a Slack modal and field by field in Telegram."""

import pytest

from adapters.simulators.slack.modal_state import inputs_of
from tests.support.forms import NESTED, TRIP_DATA, Filler, ask_form, schema_with


@pytest.fixture
async def gateway(telegram, new_gateway):
    gateway = new_gateway(telegram)
    gateway.config["server"]["publicUrl"] = ""
    return await gateway.start()


async def test_telegram_asks_field_by_field_and_survives_a_restart(telegram, gateway):
    row = await ask_form(gateway)
    ada = Filler(telegram, await telegram.card("Where the meeting is."), "ada")

    await ada.types("  Oslo ", then="Budget (EUR)")
    await ada.types("1 200,50", then="Field 3 of 8")
    await gateway.stop()
    await telegram.reply(ada.card, "April 3rd, 2027", by="ada")
    await gateway.start()
    await telegram.shows(ada.card, "Field 4 of 8")
    await ada.presses("Business", then="Field 5")
    await ada.types("Yes", then="Field 6")
    await ada.presses("visa", then="Now: visa")
    await ada.presses("hotel", then="hotel, visa")
    await ada.presses("Done", then="Field 7")
    await ada.presses("Keep", then="Field 8")
    await ada.presses("Skip", then="Nights: 2\nRemarks: —")
    assert (await gateway.read(row))["requestStatus"] == "pending"
    await ada.presses("Submit", then="Submitted by ada")

    assert (await gateway.read(row))["response"] == {"data": TRIP_DATA}
    assert "Cabin: Business\nInsured: Yes" in telegram.now(ada.card).quoted


async def test_what_is_ambiguous_or_does_not_fit_is_asked_again(telegram, gateway):
    schema = schema_with(
        amount={"type": "number", "maximum": 5000}, due={"type": "string", "format": "date"}
    )
    row = await ask_form(gateway, schema)
    ada = Filler(telegram, await telegram.card("Amount"), "ada")

    await ada.is_refused("1,200", "Write 1200 or 1.20")
    await ada.is_refused("9000", "at most 5000")
    await ada.types("12", then="Field 2")
    await ada.is_refused("03/04/2027", "4 March 2027 or 3 April 2027")
    await ada.presses("Back", then="Now: 12")
    await ada.types("1,200.00", then="Field 2")
    await ada.types("25/12/2027", then="last look")
    await ada.presses("Amount", then="Field 1")
    await ada.types("1300", then="Amount: 1300\nDue: 2027-12-25")
    await ada.presses("Submit", then="Submitted")

    assert (await gateway.read(row))["response"]["data"] == {"amount": 1300, "due": "2027-12-25"}


async def test_two_people_never_mix_their_values(telegram, gateway):
    row = await ask_form(gateway, schema_with(city={"type": "string"}, street={"type": "string"}))
    card = await telegram.card("City")
    ada, bob = Filler(telegram, card, "ada"), Filler(telegram, card, "bob")

    await ada.types("Oslo", then="Field 2 of 2, for ada")
    await bob.is_refused("Calle 1", "not showing where you are")
    await bob.types("Lima", then="Field 2 of 2, for bob")
    await ada.types("Storgata", then="City: Oslo\nStreet: Storgata")
    await bob.presses("Submit", then="Field 2 of 2, for bob")
    assert (await gateway.read(row))["requestStatus"] == "pending"
    await bob.types("Calle 1", then="answers of bob")
    await bob.presses("Submit", then="Submitted by bob")

    assert (await gateway.read(row))["response"]["data"] == {"city": "Lima", "street": "Calle 1"}


async def test_a_bystander_or_a_forged_button_fills_in_nothing(telegram, gateway):
    await ask_form(gateway, schema_with(size={"enum": ["S", "L"]}, note={"type": "string"}))
    card = await telegram.card("Size")
    card_id = card.button("L").partition(":")[0]

    await telegram.press(card, "L", by="dan")
    for code in ("f.p.0.7", "f.p.0.", "f.p.9.0", "f.send.0.", "f.ok.0.", "f.change.1."):
        await telegram.press(card, data=f"{card_id}:{code}", by="ada")
    await Filler(telegram, card, "ada").types("s", then="Field 2 of 2, for ada")

    assert len(telegram.notices("dan")) == 1
    assert len(list(filter(None, telegram.notices("ada")))) == 6


async def test_a_slack_modal_gives_the_same_data_with_errors_by_field(slack, new_gateway):
    gateway = await new_gateway(slack).start()
    row = await ask_form(gateway)
    card = await slack.card("Plan the trip")
    await slack.reply(card, "Oslo", by="ada")
    await slack.told("ada", "use its buttons")
    await slack.press(card, "Fill in", by="ada")

    given = {"City": " Oslo", "Starts": "2027-04-03", "Cabin": "Business", "Insured": "Yes"}
    errors = await slack.fill_in({**given, "Budget (EUR)": "1.200", "Nights": "2,5"}, by="ada")
    assert errors.keys() == {"Budget (EUR)", "Nights"}
    assert "two ways" in errors["Budget (EUR)"]
    corrected = {"Budget (EUR)": "1,200.50", "Nights": "2", "Extras": ["visa", "hotel"]}
    assert await slack.fill_in(corrected, by="ada") == {}

    assert (await gateway.read(row))["response"] == {"data": TRIP_DATA}
    assert "Budget (EUR): 1200.5" in (await slack.closed(card)).quoted


async def test_both_chats_say_a_fields_limits_and_show_an_example(telegram, slack, new_gateway):
    gateway = await new_gateway(telegram, slack).start()
    ticket = {"type": "string", "pattern": r"^[A-Z]{3}-\d+$", "maxLength": 12}
    limits, advice = "At most 12 characters. Such as “ABC-123”.", "Write it like “ABC-123”."
    await ask_form(gateway, schema_with(ticket=ticket))

    await Filler(telegram, await telegram.card(limits), "ada").is_refused("12", advice)

    await slack.press(await slack.card("Plan the trip"), "Fill in", by="ada")
    assert inputs_of((await slack.modal("ada")).view)["Ticket"]["hint"]["text"] == limits
    assert advice in (await slack.fill_in({"Ticket": "12"}, by="ada"))["Ticket"]


async def test_the_largest_form_can_be_drawn_on_both(telegram, slack, new_gateway):
    gateway = await new_gateway(telegram, slack).start()
    long = {"title": "@here " + "𝕏" * 200, "description": "<!channel> " * 30}
    schema = schema_with(
        wide={"type": "array", "items": {"enum": [f"{'é' * 90} {n}" for n in range(50)]}, **long},
        country={"enum": [f"Land {n}" for n in range(250)]},
        **{f"text{n}": {"type": "string", **long} for n in range(28)},
    )
    row = await ask_form(gateway, schema, message="Read this. " * 500)
    in_telegram, in_slack = await telegram.card("Field 1 of 30"), await slack.card("Plan the trip")
    await slack.press(in_slack, "Fill in", by="ada")

    assert "Country" in await slack.fill_in({"Country": "Atlantis"}, by="ada")
    assert await slack.fill_in({"Country": "land  249"}, by="ada") == {}

    assert (await gateway.read(row))["response"]["data"] == {"country": "Land 249"}
    assert len(in_telegram.buttons) == 52
    assert telegram.pinged(in_telegram) == slack.pinged(in_slack) == ["ada", "bob"]


async def test_a_schema_beyond_the_model_sends_people_to_the_inbox(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    await ask_form(gateway, NESTED)
    card = await chat.card("Fill it in in the inbox")

    await chat.press(card, "Open in the inbox", by="ada")

    await chat.told("ada", "/login/")
