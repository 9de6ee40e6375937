"""Each form in which a tool might repeat a secret."""

import base64
import json
from urllib.parse import quote, quote_plus

import pytest

from gateway.frontends.gates.scrubbing import Scrubber
from gateway.infra.text.redaction import encodings_of

SECRET = 'pä55/w"rd +?>>~0123456789abcdef'
SCRUBBER = Scrubber(encodings_of(SECRET))


@pytest.mark.parametrize(
    "written",
    [
        SECRET,
        json.dumps(SECRET)[1:-1],
        json.dumps(SECRET, ensure_ascii=False)[1:-1].replace("/", "\\/"),
        quote(SECRET),
        quote_plus(SECRET),
        quote(SECRET, safe="").lower(),
        base64.b64encode(SECRET.encode()).decode(),
        f"{SECRET[:9]}\r\n{SECRET[9:]}",
    ],
)
def test_a_secret_is_taken_out_however_it_is_written(written):
    assert SCRUBBER.text(f"<{written}>") == "<[redacted]>"


@pytest.mark.parametrize("before", [60 * b"x", 49 * b"x", 50 * b"x"])
@pytest.mark.parametrize("encode", [base64.encodebytes, base64.urlsafe_b64encode])
def test_it_is_found_anywhere_inside_base64(before, encode):
    scrubbed = SCRUBBER.text(encode(before + SECRET.encode() + b"!").decode())

    assert len(scrubbed.partition("[redacted]")[2].strip()) <= 6
    assert len(scrubbed.replace("\n", "").partition("[redacted]")[0]) <= len(before) * 4 / 3 + 1


def test_all_else_stays_as_it_is_even_if_it_looks_like_a_secret():
    image = base64.b64encode(bytes(range(256))).decode()
    result = {"text": "token = ghp_" + "a1B2" * 9, "data": image, "n": [1, 2.5, None, True]}

    assert SCRUBBER.json(result) == result
