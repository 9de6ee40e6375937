"""Roles that take turns, and sessions started as any origin would start them."""

import json

from gateway.frontends.turns import sessions
from gateway.frontends.turns.model import Prompt
from gateway.frontends.turns.sql import Turns
from tests.support.waiting import PATIENCE, until

# `post PATH JSON` calls the gateway with the turn's token, at a fraction of the cost of `sayso`.
_PRELUDE = """cd "$OUT"
post() {
  python3 -ISc 'import os, sys, socket
host, port = os.environ["SAYSO_URL"].removeprefix("http://").split(":")
body, token = sys.argv[2].encode(), os.environ["SAYSO_TOKEN"]
head = f"POST {sys.argv[1]} HTTP/1.0\\r\\nAuthorization: Bearer {token}\\r\\n"
link = socket.create_connection((host, port))
link.sendall(f"{head}Content-Length: {len(body)}\\r\\n\\r\\n".encode() + body)
print(link.makefile().read().partition("\\n\\n")[2])' "$@"
}
"""


def add_role(gateway, name, sh=None, **settings):
    """Its script starts in the gateway's folder."""
    settings["env"] = {"OUT": str(gateway.folder), **settings.get("env", {})}
    if sh:
        settings["run"] = ["sh", "-c", _PRELUDE + sh]
    return gateway.write(f"role-{name}.md", f"---\n{json.dumps(settings)}\n---\nBe brief.\n")


def asks(kind, prompt, options=None):
    """A line of shell that asks."""
    return f"post /v1/turn/ask '{json.dumps({'kind': kind, 'prompt': prompt, 'options': options})}'"


def new_session(txn, role, origin="test"):
    agent_id = sessions.add_session_agent(txn, role, "ci", key_role=None)
    return sessions.open_session(txn, agent_id, origin)


async def begin(gateway, role, text="Go."):
    """Send the first message of a new session, in a gateway that runs in this process."""

    def begin(txn):
        return sessions.send_message(txn, new_session(txn, role).id, Prompt(text=text))

    return await gateway.ctx.write(begin)


async def send(gateway, earlier, text):
    prompt = Prompt(text=text)
    return await gateway.ctx.write(lambda it: sessions.send_message(it, earlier.session_id, prompt))


async def ended(gateway, turn):
    turn = await sessions.wait_for_end(gateway.ctx, turn.id, PATIENCE)
    assert turn.ended, turn
    return turn


async def turns_of(gateway, turn):
    return await gateway.ctx.read(lambda tables: Turns(tables.db).of_session(turn.session_id))


async def following(gateway, turn):
    """The turn after this one, once it has ended."""

    def find():
        return gateway.ctx.read(
            lambda tables: Turns(tables.db).at(turn.session_id, turn.position + 1)
        )

    return await ended(gateway, await until(find, "the next turn"))


def question_of(turn):
    assert turn.status == "input_required", turn
    return {"hitlId": turn.asked.request_id}
