"""Get an API key from a person, without its passing through a chat or a model.

With a gateway running, start `python examples/api_key.py` and fill in its form.
"""

from sayso import Client

SCHEMA = {
    "type": "object",
    "required": ["key"],
    "properties": {"key": {"type": "string", "title": "API key", "writeOnly": True}},
}

with Client() as client:
    answer = client.request_input("Connect the billing API", SCHEMA)
    key = client.get_secret(answer.data["key"])

print(f"Got a key of {len(key)} characters.")
