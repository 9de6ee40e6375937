import json

import pytest

from sayso import UsageError
from sayso.claude_code import switch
from sayso.claude_code.cards import approval_card
from sayso.claude_code.events import Event
from sayso.claude_code.questions import previews_in
from sayso.claude_code.tool_use import ToolUse


def card_for(tool, folder="/srv/shop", **tool_input):
    return approval_card(ToolUse("toolu_1", tool, tool_input, folder, "/srv/shop"))


def test_an_edit_is_shown_as_a_diff():
    card = card_for(
        "Edit", file_path="a.py", old_string="a = 1\nb = 2", new_string="a = 1\nb = 3", all=True
    )

    assert card["title"] == "shop: allow Edit?"
    assert card["operation"] == " a = 1\n-b = 2\n+b = 3"
    assert card["call"]["arguments"]["all"] is True


def test_a_call_holds_all_its_arguments():
    card = card_for("mcp__github__create_issue", title="Bug", description="It é")

    arguments = {"title": "Bug", "description": "It é"}
    assert card["call"] == {"name": "mcp__github__create_issue", "arguments": arguments}
    assert "reason" not in card  # that describes the issue, and not why Claude makes it


def test_a_folders_name_cannot_pass_for_another_line():
    card = card_for("Bash", folder="/srv/a\nSub-agent: none", command="ls")

    assert card["message"].split("\n")[1:] == [r'It has moved to "/srv/a\nSub-agent: none"']


def test_each_preview_keeps_its_layout_under_the_name_of_its_option():
    wide = {"label": "Wide", "preview": "+----+\n|  a |\nPreview of Tall:"}
    questions = [{"options": [{"label": "Plain"}]}, {"options": [wide, {"label": "Tall"}]}]

    assert previews_in({"questions": questions[:1]}) is None
    assert previews_in({"questions": questions}) == (
        "Preview of Wide (question 2):\n  +----+\n  |  a |\n  Preview of Tall:"
    )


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
        ({"hook_event_name": "Stop"}, "none of its events"),
        ({"tool_use_id": None}, "tool_use_id"),
        ({"tool_input": "ls"}, "tool_input"),
        ({"agent_id": 7}, "agent_id"),
    ],
)
def test_a_faulty_event_is_refused_by_name(event, fault, named):
    with pytest.raises(UsageError, match=named):
        Event.read(json.dumps(event(**fault)).encode()).tool_use()


def test_off_for_a_while_ends_by_itself():
    switch.turn_off(3600)
    assert switch.is_off()

    switch.turn_off(0)
    assert not switch.is_off()
