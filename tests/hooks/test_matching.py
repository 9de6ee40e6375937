import pytest

from gateway.model.events import Event, EventName
from hooks.hook import matches

BODY = {
    "kind": "approval",
    "decision": "approved",
    "risk": "dangerous",
    "tags": ["newsletter", "2026", "no"],
    "respondedBy": "ada",
    "rule": "big-refunds",
    "call": {"name": "refund", "arguments": {"eur": 900}},
    "response": {"actionId": "approve", "data": {"item_count": 2}},
}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("{}", True),
        ("{kind: approval, tags: newsletter, decision: approved}", True),
        ("{kind: approval, decision: denied}", False),
        ("{decision: [denied, Approved]}", True),
        ("{risk: HIGH}", True),
        ("{tags: [other, newsletter]}", True),
        ("{tags: 2026}", True),
        ("{tags: no}", True),
        ("{tags: news}", False),
        ("{tags: Newsletter}", False),
        ("{responded_by: ada}", True),
        ("{respondedBy: ad}", False),
        ("{producer: ci}", False),
        ("{rule: big-refunds, call.name: refund}", True),
        ("{rule: big-refunds, route: deploys}", False),
        ("{call: {name: [charge, refund]}}", True),
        ("{call.name: charge}", False),
        ("{response: {actionId: approve, data: {item_count: 2}}}", True),
        ("{response: {actionId: approve, data: {itemCount: 2}}}", False),
    ],
)
def test_every_field_of_a_filter_must_match_one_of_its_values(folder, written, expected):
    folder.markdown("a.hook.md", f"event: hitl:responded\nrun: [cat]\nfilter: {written}")

    assert matches(folder.load().hooks["a"], Event(EventName.RESPONDED, BODY)) is expected


def test_a_hook_matches_only_its_own_event(folder):
    folder.markdown("a.hook.md", "event: hitl:requested\nrun: [cat]")

    assert not matches(folder.load().hooks["a"], Event(EventName.RESPONDED, BODY))
