"""Asking for clarifications."""

SOURCES = [
    {"id": "wiki", "label": "Team wiki"},
    {"id": "crm", "label": "Customer records"},
    {"id": "mail", "label": "Shared mailbox"},
]
ALL_SOURCES = {"sources": ["wiki", "crm", "mail"]}


async def ask_sources(gateway, available=SOURCES, **fields):
    return await gateway.open({"intent": "source_choice", "available": available, **fields})


async def turn_off(gateway, person):
    body = {"askClarifyingQuestions": False}
    assert (await gateway.call("PUT", "/v1/me/settings", body, by=person)).is_success


async def is_asked(gateway, person):
    response = await gateway.call("GET", "/v1/me/settings", by=person)
    return response.json()["askClarifyingQuestions"]
