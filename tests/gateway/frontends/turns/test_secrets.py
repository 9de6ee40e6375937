"""A secret reaches only a role that is set up for it, and nothing that the role says."""

from datetime import timedelta

from gateway.features.secrets.sql import Secrets
from gateway.model import clock
from tests.support.turns import add_role, asks, begin, ended, following, question_of, send

SECRET = 'vio"let'  # too short and plain for redaction to find by itself
SCRIPT = f"""case $(cat) in
  Go.) {asks("secret", "The API key?")};;
  Ask.) post /v1/requests '{{"kind": "approval", "title": "Use vio\\"let?"}}' > /dev/null;;
  Crash.) cat kept >&2; exit 1;;
  *) echo "$SAYSO_SECRET" > kept; echo "key: $SAYSO_SECRET";;
esac"""


async def given_the_secret(gateway, role):
    first = await ended(gateway, await begin(gateway, role))
    assert (await gateway.read(question_of(first)))["humanOnly"]
    await gateway.answer(question_of(first), {"data": {"value": SECRET}})
    second = await following(gateway, first)
    assert '"secretRef": "sec_' in second.prompt.text
    return second, (gateway.folder / "kept").read_text()


async def test_a_secret_is_a_reference_unless_the_role_takes_it_and_is_then_scrubbed(new_gateway):
    gateway = new_gateway()
    add_role(gateway, "plain", SCRIPT)
    add_role(gateway, "trusted", SCRIPT, secrets="env", capabilities=["hitl:request"])
    await gateway.start()

    assert (await given_the_secret(gateway, "plain"))[1] == "\n"
    turn, seen = await given_the_secret(gateway, "trusted")

    assert (seen, turn.output) == (f"{SECRET}\n", "key: [redacted]")
    crashed = await ended(gateway, await send(gateway, turn, "Crash."))
    assert crashed.error_output == "[redacted]"
    asked = await ended(gateway, await send(gateway, turn, "Ask."))
    assert (await gateway.read(question_of(asked)))["payload"]["title"] == "Use [redacted]?"
    assert (await ended(gateway, await send(gateway, turn, "Again."))).output == "key:"
    stored = b"".join(path.read_bytes() for path in (gateway.folder / "data").glob("sayso.db*"))
    assert b"secretRef" in stored
    assert b'vio"' not in stored
    assert b"vio\\" not in stored


async def test_a_secret_is_still_scrubbed_once_its_ciphertext_is_gone(new_gateway):
    gateway = new_gateway()
    add_role(gateway, "trusted", SCRIPT, secrets="env", capabilities=["hitl:request"])
    await gateway.start()
    turn, _ = await given_the_secret(gateway, "trusted")

    next_week = clock.now() + timedelta(days=7)
    await gateway.ctx.write(lambda txn: Secrets(txn.db).forget_expired(next_week))

    crashed = await ended(gateway, await send(gateway, turn, "Crash."))
    assert crashed.error_output == "[redacted]"
    asked = await ended(gateway, await send(gateway, turn, "Ask."))
    assert (await gateway.read(question_of(asked)))["payload"]["title"] == "Use [redacted]?"
