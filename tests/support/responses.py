"""A role behind the Responses API, and the official client's three ways of calling it."""

from tests.support.gateway import token_of
from tests.support.turns import add_role, asks

REGIONS = [{"id": "eu", "label": "Europe"}, {"id": "us", "label": "America"}]
_RISKY = '{"kind": "secret", "prompt": "The root key?", "risk": "dangerous"}'
_FORM = '{"kind": "input", "title": "Size?", "responseSchema": {"type": "object"}}'
_OWN_QUESTION = '{"kind": "question", "questions": [{"question": "Why?"}]}'
SCRIPT = f"""message=$(cat); echo "$SAYSO_TURN_ID" >> runs
case $message in
  choice) {asks("choice", "Which region?", REGIONS)};;
  confirm) {asks("confirm", "Sure?")};;
  free_text) {asks("free_text", "What name?")};;
  secret) {asks("secret", "The API key?")};;
  risky) post /v1/turn/ask '{_RISKY}';;
  approval) post /v1/requests '{{"kind": "approval", "title": "Pay?"}}' > /dev/null;;
  form) post /v1/requests '{_FORM}' > /dev/null;;
  question) post /v1/requests '{_OWN_QUESTION}' > /dev/null;;
  slow) until [ -e go ]; do sleep 0.05; done; echo finished;;
  crash) echo private trace >&2; exit 3;;
  *) echo "Heard: $message"; [ -z "$SAYSO_SECRET" ] || echo "$SAYSO_SECRET" | tee kept;;
esac"""


def add_helper(gateway, name="helper", **settings):
    """A role that the keys `ci` and `other` may run. Its message says what it does."""
    add_role(gateway, name, SCRIPT, secrets="env", capabilities=["hitl:request"], **settings)
    for key in gateway.config["keys"]:
        if key["name"] in ("ci", "other"):
            key.setdefault("roles", []).append(name)
    return gateway


def runs(gateway):
    """How many turns have started."""
    log = gateway.folder / "runs"
    return len(log.read_text().split()) if log.exists() else 0


def question_in(response):
    (item,) = [item for item in response.output if item.type == "input_request"]
    return item


def answering(response, answer, *beside):
    item = {"type": "input_response", "input_request_id": question_in(response).id}
    return {"previous_response_id": response.id, "input": [{**item, "answer": answer}, *beside]}


def card_of(response):
    return {"hitlId": question_in(response).hitl_id}


class FrontEnd:
    def __init__(self, gateway, way="plain", by="ci"):
        import openai

        self.client = openai.AsyncOpenAI(
            base_url=f"{gateway.url}/v1",
            api_key=token_of(by),
            http_client=openai.DefaultAsyncHttpxClient(trust_env=False, verify=False),
        )
        self.responses = self.client.responses
        self.way = way
        self.events = []  # of the latest stream

    async def say(self, text=None, after=None, **call):
        call = {"model": "helper", "input": text, **call}
        if after:
            call["previous_response_id"] = after.id
        if self.way == "plain":
            return await self.responses.create(**call)
        if self.way == "stream":
            self.events = [it async for it in await self.responses.create(**call, stream=True)]
        else:
            async with self.responses.stream(**call) as stream:
                self.events = [event async for event in stream]
        last = self.events[-1]
        assert last.type == f"response.{last.response.status}"
        assert [event.sequence_number for event in self.events] == list(range(len(self.events)))
        return last.response


async def refused(call):
    """The error of a call that must fail, and that the client must not have sent twice."""
    import openai

    try:
        await call
    except openai.APIStatusError as error:
        assert error.request.headers["x-stainless-retry-count"] == "0"
        return {"status": error.status_code, **error.body}
    raise AssertionError("the call was not refused")


async def cause(call):
    error = await refused(call)
    return f"{error['status']} {(error['detail'] or {}).get('rule', error['code'])}"
