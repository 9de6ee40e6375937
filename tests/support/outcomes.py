"""Replies of the API, cut down to what a test compares."""

APPROVAL = {"kind": "approval", "title": "Deploy v2?"}
QUESTION = {"kind": "question", "questions": [{"question": "Which region?"}]}
APPROVE, DENY = {"actionId": "approve"}, {"actionId": "deny"}
TEXT = {"answers": [{"text": "eu-west"}]}


def gist(response):
    """The status of a success. For an error, also its rule or else its code, and its field."""
    if response.is_success:
        return str(response.status_code)
    error = response.json()["error"]
    assert set(error) == {"type", "code", "message", "param", "detail"}
    cause = error["detail"]["rule"] if error["code"] == "forbidden" else error["code"]
    return " ".join(filter(None, (str(response.status_code), cause, error["param"])))


async def try_open(gateway, body, by="ci", **options):
    return gist(await gateway.call("POST", "/v1/requests", body, by=by, **options))


async def readers(gateway, row, among):
    """The names of those who can read the request. `among` maps names to credentials."""
    path = f"/v1/requests/{row['hitlId']}"
    seen = {name: gist(await gateway.call("GET", path, by=by)) for name, by in among.items()}
    assert set(seen.values()) <= {"200", "404 not_found"}
    return {name for name, result in seen.items() if result == "200"}


def steps(row):
    return [step["type"] for step in row["timeline"]]
