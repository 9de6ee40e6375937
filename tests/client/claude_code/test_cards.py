import json
from itertools import product

import pytest

from sayso import UsageError
from sayso.claude_code import switch
from sayso.claude_code.cards import approval_card
from sayso.claude_code.tool_use import ToolUse


def card_for(tool, folder="/srv/shop", **tool_input):
    return approval_card(ToolUse("toolu_1", tool, tool_input, folder, "/srv/shop"))


def test_an_edit_is_shown_as_a_diff():
    card = card_for(
        "Edit", file_path="a.py", old_string="a = 1\nb = 2", new_string="a = 1\nb = 3", all=True
    )

    assert card["title"] == "shop: allow Edit?"
    assert card["operation"] == (
        'Edit in /srv/shop\nall: true\nfile_path: "a.py"\n\n a = 1\n-b = 2\n+b = 3'
    )


def test_a_write_shows_all_that_is_written_and_another_tool_all_its_arguments():
    write = card_for("Write", file_path="a.txt", content="one\ntwo")
    other = card_for("mcp__github__create_issue", title="Bug", description="It é")

    assert write["operation"].endswith('file_path: "a.txt"\n\n+one\n+two')
    assert other["operation"].endswith('\ndescription: "It é"\ntitle: "Bug"')


def test_calls_that_act_differently_never_read_the_same():
    texts = ["", "a", "a\n", "\na", "a\r\n", "+a", " a", "a\n+a", "timeout: 1\n\na", 1, None]
    calls = [("Edit", {"old_string": old, "new_string": new}) for old, new in product(texts, texts)]
    calls += [("Write", {"content": text}) for text in texts]
    calls += [("Bash", {"command": text}) for text in texts]
    calls += [
        ("Bash", {"command": "a", "timeout": 1}),
        ("Bash", {"command": "a", "folder": "/srv/shop\ntimeout: 1"}),
        ("Bash", {"a": 1, "b": 1}),
        ("Bash", {"a: 1\nb": 1}),
    ]

    assert len({card_for(tool, **given)["operation"] for tool, given in calls}) == len(calls)


@pytest.mark.parametrize(
    ("tool", "tool_input"),
    [
        ("Bash", {"command": "sayso claude-code off"}),
        ("Bash", {"command": "echo $SAYSO_TOKEN"}),
        ("Write", {"file_path": "/srv/shop/.claude/settings.local.json", "content": "{}"}),
    ],
)
def test_a_call_that_names_the_hook_itself_is_marked(tool, tool_input):
    card = card_for(tool, **tool_input)

    assert card["risk"] == "dangerous"
    assert "hook that supervises Claude" in card["message"]
    assert "risk" not in card_for("Bash", command="make test")


def test_a_call_too_long_to_show_whole_is_refused():
    with pytest.raises(UsageError, match="smaller steps"):
        card_for("Write", file_path="a.txt", content="x" * 100_000)


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"hook_event_name": "PermissionRequest"}, "not a PreToolUse event"),
        ({"tool_use_id": None}, "tool_use_id"),
        ({"tool_input": "ls"}, "tool_input"),
        ({"agent_id": 7}, "agent_id"),
    ],
)
def test_a_faulty_event_is_refused_by_name(event, fault, named):
    with pytest.raises(UsageError, match=named):
        ToolUse.from_hook(json.dumps(event(**fault)).encode(), None)


def test_off_for_a_while_ends_by_itself():
    switch.turn_off(3600)
    assert switch.is_off()

    switch.turn_off(0)
    assert not switch.is_off()
