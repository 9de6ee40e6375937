"""A form that asks for a secret, and the secret."""

from tests.support.forms import ask_form

# Nothing about it looks like a token, so redaction cannot be what hides it.
SECRET = "violetmarmotquartz"
ACCOUNT = "acmebilling"
LOGIN = {
    "type": "object",
    "required": ["account", "key"],
    "properties": {
        "account": {"type": "string", "minLength": 3},
        "key": {"type": "string", "title": "API key", "writeOnly": True, "pattern": "^[a-z ]+$"},
    },
}


async def ask_secret(gateway, **fields):
    return await ask_form(gateway, LOGIN, "Connect billing", **fields)


async def give_secret(gateway, row, by="ada", **response):
    """Answer through the API, and return the secret's reference."""
    data = {"account": ACCOUNT, "key": SECRET}
    answered = await gateway.answer(row, {"data": data, **response}, by)
    assert answered.status_code == 200, answered.text
    return answered.json()["response"]["data"]["key"]["secretRef"]


async def fetch(gateway, ref, by="ci"):
    return await gateway.call("GET", f"/v1/secrets/{ref}", by=by)
