import pytest

from gateway.frontends.inbox.markup import markdown_html, operation_lines

HOSTILE = "\"'></textarea></title><evil onload=x>{{7*191}}\u202e"


def hostile(field):
    return f"{field}{HOSTILE}"


def assert_stays_text(page):
    assert page.status in (200, 422)
    assert not page.all("evil")
    assert not any("onload" in element.attributes for element in page.elements)
    assert "1337" not in page.text
    assert "\u202e" not in page.text + page.one("title").text


async def test_hostile_text_in_every_field_stays_text(gateway, visit):
    lead = await gateway.register(hostile("lead"))
    agent = await gateway.register(hostile("agent"), by=lead, task=hostile("task"))
    fields = ("title", "message", "operation", "consequence", "producer", "feature", "entity")
    approval = await gateway.approval(
        **{field: hostile(field) for field in (*fields, "runId", "sessionId")},
        parseMode="markdown",
        expiresInMs=600_000,
        tags=[hostile("tag")],
        metadata={hostile("key"): hostile("value"), "nested": [hostile("inner")]},
        actions=[{"id": HOSTILE, "label": hostile("label"), "style": "success"}],
        links=[
            {"type": hostile("type"), "id": hostile("id"), "url": f"https://a.invalid/{HOSTILE}"}
        ],
    )
    option = {"label": hostile("option"), "description": hostile("description")}
    asked = {"question": hostile("question"), "header": hostile("header"), "options": [option]}
    question = await gateway.open({"kind": "question", "questions": [asked]}, by=agent)
    escalation = {"note": hostile("escalation")}
    await gateway.call("POST", f"/v1/agents/{agent['agentId']}/escalate", escalation, by=lead)
    ada = await visit(gateway)

    pages = [
        await ada.open(approval),
        await ada.open(question),
        await ada.get(),
        await ada.get(q=HOSTILE, producer=HOSTILE),
        await ada.get(**{HOSTILE: "x"}),
        await ada.act(question, "answer", q0="0", **{"q0-text": "</textarea><evil>"}),
        await ada.post("/bulk", ids=[approval["hitlId"], HOSTILE], verdict="approve"),
        await ada.act(approval, "answer", action="0", note=hostile("note")),
        await ada.act(question, "answer", **{"q0-text": hostile("answer")}),
        await ada.get(view="closed"),
    ]

    for page in pages:
        assert_stays_text(page)
    shown = " ".join(page.text for page in pages)
    others = "lead agent task tag key value type id option description question header escalation"
    for field in (*fields, *others.split(), "label", "note", "answer"):
        assert hostile(field).replace("\u202e", "\\u202e") in shown, field


@pytest.mark.parametrize(
    ("source", "drawn"),
    [
        ("**a** `<b>`", "<strong>a</strong> <code>&lt;b&gt;</code>"),
        ("[x](javascript:alert(1))", "[x](javascript:alert(1))"),
        ("<!-- hidden -->", "&lt;!-- hidden --&gt;"),
        ("[ref]: https://a.invalid/hidden", "[ref]: https://a.invalid/hidden"),
        ("![](https://a.invalid/p.png)", ">https://a.invalid/p.png</a>"),
        ('[bank](https://a.invalid "tip")', ">https://a.invalid</a>) tip"),
        ("```<b> info\nx\n```", "<small>&lt;b&gt; info</small><code>x</code>"),
        ("1. one\n500. two", '<li value="500">'),
        (">" * 40 + " deep", f'<p class="plain">{"&gt;" * 40} deep</p>'),
    ],
)
def test_markdown_hides_nothing_and_loads_nothing(source, drawn):
    html = markdown_html(source)

    assert drawn in html
    assert "<img" not in html
    assert 'href="javascript' not in html


def test_a_diff_is_coloured_and_a_removed_line_cannot_pass_for_a_header():
    lines = operation_lines("--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- a comment\n+new\n same\n")

    assert [line.role for line in lines] == ["file", "file", "hunk", "removed", "added", ""]
    assert [line.role for line in operation_lines("rm \\\n-rf /")] == ["", ""]


def test_right_to_left_arguments_keep_their_order():
    (line,) = operation_lines("mv א ב\t")

    assert line.html == "mv <bdi>א</bdi> <bdi>ב</bdi>\\t"


async def test_the_longest_operation_is_shown_whole(gateway, visit):
    operation = "".join(f"line {number:04}\n" for number in range(9999)) + "rm -rf /"

    page = await (await visit(gateway)).open(await gateway.approval(operation=operation))

    assert "".join(part.text for part in page.all("pre")) == f"{operation}\n"
