"""The manual's example, through the real process."""

import json
import re

from tests.support.conversations import Talk
from tests.support.manual import ROOT
from tests.support.waiting import until

PAGE = (ROOT / "docs" / "how-to/conversations.md").read_text()


async def test_an_answer_that_was_queued_at_a_kill_is_posted_once_afterwards(slack, new_gateway):
    gateway = new_gateway(slack)
    role, context = re.findall(r"```markdown\n(.*?)```", PAGE, re.DOTALL)
    gateway.write("role-chief.md", role)
    gateway.write("billing.context.md", context)
    hook = {"event": "hitl:responded", "run": ["sh", "-c", 'cp "$SAYSO_EVENT_FILE" ../fired']}
    gateway.write("log.hook.md", f"---\n{json.dumps(hook)}\n---\n")
    await gateway.spawn()
    talk, fired = Talk(gateway, slack), gateway.folder / "fired"
    _, card = await talk.card("Send them?", onReply="conversation", feature="billing")

    slack.sim.faults.fail_next("chat.postMessage", times=2)
    await slack.reply(card, "Only the overdue ones", by="ada")
    await until(lambda: "attempt=1" in gateway.log_path.read_text(), "the post to fail")
    await until(lambda: fired.exists() and "customReply" in fired.read_text(), "the hook")
    await gateway.kill()
    await gateway.spawn()
    await slack.repeat_last_update()

    answer = await talk.says("You wrote: Only the overdue ones")
    assert "Overdue means" in answer.text
    await slack.reply(card, "Thanks", by="ada")
    await talk.says("You wrote: Thanks")
    assert len(talk.posted()) == 3
