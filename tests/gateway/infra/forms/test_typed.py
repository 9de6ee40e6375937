"""Values, as people type them."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.infra.forms.fields import YES_OR_NO, Field, FieldType, Limits, Option, UnreadableError
from gateway.infra.forms.parsing import read_typed

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)

OPTIONS = (Option("eu", "Europe"), Option("us", "US"), Option("Us", "us"), Option(7, "A, B"))
NUMBER, DATE = Field("", "", FieldType.NUMBER), Field("", "", FieldType.DATE)
BOOLEAN = Field("", "", FieldType.BOOLEAN, options=YES_OR_NO)
ONE = Field("", "", FieldType.ONE_OF, options=OPTIONS)
SEVERAL = Field("", "", FieldType.SEVERAL_OF, options=OPTIONS)

READ = [
    (
        NUMBER,
        1200.5,
        ["1 200,50", "1,200.50", "1.200,5", " 1\u202f200.5\n", "1’200.50", "+1200,500"],
    ),
    (NUMBER, 1200, ["1200", "1 200", "1,200.00", "١٢٠٠", "１２００"]),
    (NUMBER, 1200300, ["1,200,300", "1.200.300", "12,00,300"]),
    (NUMBER, -0.125, ["-0,125", "−.125", "- 0.125"]),
    (DATE, "2027-04-03", ["2027-04-03", "2027/4/3", " 3 april 2027", "Apr. 3rd, 2027"]),
    (DATE, "2027-04-03", ["3-Apr-2027", "3rd of April 2027", "3APR2027"]),
    (DATE, "2027-12-25", ["25/12/2027", "12/25/2027", "25. 12. 2027"]),
    (DATE, "2027-08-08", ["8/8/2027", "8 August 2027"]),
    (BOOLEAN, True, ["Yes", " y ", "TRUE", "yes!"]),
    (BOOLEAN, False, ["No", "n", "off"]),
    (ONE, "eu", ["Europe", " EUROPE ", "eu"]),
    (ONE, "Us", ["us"]),
    (SEVERAL, ["eu", "us"], ["US, europe", "eu\nUS;"]),
    (SEVERAL, [7], ["a, b"]),
]
ASKED_AGAIN = [
    (NUMBER, ["1,200", "1.200", "-12,345", "1,2,3", "12 34", "1.200.50", "1,200 300", "1200,"]),
    (
        NUMBER,
        ["", "-", "12 kg", "5²", "½", "1e3", "nan", "inf", "1_000", "9" * 30, "0." + "3" * 30],
    ),
    (DATE, ["03/04/2027", "3.4.2027", "3 April", "3 April 27", "2027-02-30", "2027-13-01"]),
    (DATE, ["tomorrow", "3 ju 2027", "0000-01-01", "3 April 2027 10:00", "20270403"]),
    (DATE, ["04/03/27", "27-04-03", "0027-04-03", "25/12/0027", "3 April 0999"]),
    (BOOLEAN, ["maybe", "yes and no", "yes?", ""]),
    (ONE, ["Eur", "uS", "1"]),
    (SEVERAL, ["Europe, Asia", ","]),
]


@pytest.mark.parametrize(("field", "value", "spellings"), READ)
def test_a_value_is_read_as_people_type_it(field, value, spellings):
    for typed in spellings:
        assert repr(read_typed(field, typed)) == repr(value), typed


@pytest.mark.parametrize(("field", "spellings"), ASKED_AGAIN)
def test_what_is_ambiguous_or_no_value_is_asked_again(field, spellings):
    for typed in spellings:
        with pytest.raises(UnreadableError):
            pytest.fail(f"{typed!r} was read as {read_typed(field, typed)!r}")


@seeded
@given(
    st.integers(0, 9).flatmap(lambda digits: st.integers(-(10**digits), 10**digits)),
    st.integers(0, 4),
    st.sampled_from([",.", ".,", " ,", " .", "'.", "\u00a0,", "_.", "_,"]),
)
def test_a_number_in_any_style_is_read_rightly_or_offered_back(units, places, style):
    number = Decimal(units).scaleb(-places)
    typed = f"{number:,f}".translate(str.maketrans(",.", style)).replace("_", "")

    try:
        readings = [read_typed(NUMBER, typed)]
    except UnreadableError as asked:
        offered = re.search(r"Write (\S+) or (\S+)\.$", str(asked)).groups()
        readings = [read_typed(NUMBER, spelling) for spelling in offered]

    assert number in [Decimal(str(reading)) for reading in readings]


@seeded
@given(
    st.dates(min_value=date(1000, 1, 1)),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y-%m-%d", "%d %b %Y", "%B %d, %Y"]),
)
def test_a_date_in_any_style_is_read_rightly_unless_it_could_be_another(day, style):
    could_be_another = "%m" in style and style.endswith("%Y") and day.month != day.day <= 12

    if could_be_another:
        with pytest.raises(UnreadableError, match="two ways"):
            read_typed(DATE, day.strftime(style))
    else:
        assert read_typed(DATE, day.strftime(style)) == day.isoformat()


@seeded
@given(st.text() | st.text("0123456789.,' -/²٣", max_size=14))
def test_any_text_is_either_read_or_asked_again(typed):
    for field, kind in {NUMBER: int | float, DATE: str, BOOLEAN: bool, SEVERAL: list}.items():
        with suppress(UnreadableError):
            assert isinstance(read_typed(field, typed), kind)


@pytest.mark.parametrize(
    ("limits", "advice"),
    [
        (Limits(), "like 1200 or 12.5,"),
        (Limits(least=1, most=9, whole=True), "like 5 or 1,"),
        (Limits(above=0, below=1), "like 0.5,"),
        (Limits(least=-20, most=-1.125), "like -20,"),
        (Limits(above=5000), "in digits,"),
    ],
)
def test_the_example_of_a_number_is_one_that_the_field_takes(limits, advice):
    with pytest.raises(UnreadableError, match=advice):
        read_typed(Field("", "", FieldType.NUMBER, limits=limits), "half")
