import asyncio
import pickle

import pytest

from sayso import (
    ApprovalCancelledError,
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    UnauthorizedError,
    UsageError,
    WaitTimeoutError,
)


async def test_a_waiting_caller_gets_the_approval(gateway, connect_either, pending_row):
    client = connect_either(gateway)
    asking = asyncio.create_task(client.await_approval("Deploy v2?", operation="deploy v2"))
    row = await pending_row(gateway)
    await gateway.answer(row, {"actionId": "approve", "note": "go"})

    decision = await asking

    assert decision and decision.approved
    assert (decision.responded_by, decision.note) == ("ada", "go")
    assert row["context"]["blocking"] is True
    assert row["payload"]["operation"] == "deploy v2"


async def test_nothing_but_an_approval_is_true(gateway, connect):
    client = connect(gateway)
    actions = [
        {"id": "approve", "label": "Approve", "style": "success"},
        {"id": "later", "label": "Later", "style": "muted"},
        {"id": "deny", "label": "Deny", "style": "danger"},
    ]
    for response, verdict in [
        ({"actionId": "deny"}, "denied"),
        ({"actionId": "later"}, "answered"),
        ({"customReply": "yes, approved"}, "replied"),
    ]:
        request = await client.request_approval("Deploy v2?", actions=actions)
        assert request.pending and not request
        await gateway.answer(request.raw, response)

        decision = await client.wait(request)

        assert (decision.verdict, decision.approved, bool(decision)) == (verdict, False, False)


async def test_expiry_raises_and_says_so(gateway, connect):
    with pytest.raises(ApprovalCancelledError) as raised:
        await connect(gateway).await_approval("Deploy v2?", expires_in_ms=1)

    assert raised.value.reason.startswith("expired:")
    assert pickle.loads(pickle.dumps(raised.value)).reason == raised.value.reason


async def test_a_cancellation_cannot_pose_as_expiry(gateway, connect):
    client = connect(gateway)
    request = await client.request_approval("Deploy v2?")
    await client.cancel(request, "expired: not really")

    with pytest.raises(ApprovalCancelledError) as raised:
        await client.wait(request.hitl_id)

    assert raised.value.reason == "cancelled: expired: not really"
    assert not raised.value.expired


async def test_a_timeout_leaves_the_request_open(gateway, connect):
    client = connect(gateway)
    request = await client.request_approval("Deploy v2?")

    with pytest.raises(WaitTimeoutError):
        await client.wait(request, timeout=0.05)

    assert (await client.get(request)).pending


async def test_several_questions_come_back_in_order(gateway, connect, pending_row):
    questions = [
        {"question": "Where?", "options": ["eu", {"id": "us", "label": "America"}]},
        {"question": "What?", "options": ["api", "web"], "multi_select": True},
        {"question": "Why?"},
    ]
    asking = asyncio.create_task(connect(gateway).ask_question(questions))
    answers = [{"selected": ["us"]}, {"selected": ["api", "web"]}, {"text": "a fix"}]
    await connect(gateway, "ada").answer((await pending_row(gateway))["hitlId"], answers=answers)

    decision = await asking

    assert decision.selected == ("us",)
    assert decision.text == "us\napi, web\na fix"


async def test_metadata_keys_are_sent_as_given(gateway, connect):
    metadata = {"order_id": 7, "lineItems": [{"unit_price": None}]}

    request = await connect(gateway).request_approval("Pay?", metadata=metadata, run_id="r1")

    assert request.payload["metadata"] == metadata
    assert request.context["runId"] == "r1"


async def test_no_deadline_differs_from_the_default_deadline(gateway, connect):
    client = connect(gateway)

    usual = await client.request_approval("Deploy?", blocking=True, message=None)
    never = await client.request_approval("Deploy?", blocking=True, expires_in_ms=None)

    assert usual.expires_at > usual.created_at
    assert never.expires_at is None


async def test_refusals_are_typed_and_name_their_cause(gateway, connect):
    client = connect(gateway)
    request = await client.request_approval("Deploy?", idempotency_key="deploy-1")

    with pytest.raises(ForbiddenError) as forbidden:
        await connect(gateway, "cleo").answer(request, action_id="approve")
    with pytest.raises(InvalidInputError) as invalid:
        await client.request_approval("x" * 301)
    with pytest.raises(ConflictError) as conflict:
        await client.request_approval("Something else?", idempotency_key="deploy-1")
    with pytest.raises(NotFoundError):
        await connect(gateway, "other").get(request)
    with pytest.raises(UnauthorizedError, match="SAYSO_TOKEN") as unauthorized:
        await connect(gateway, token="not-a-real-token").get(request)

    assert forbidden.value.detail["rule"] == "owner_only"
    assert (invalid.value.code, invalid.value.param) == ("invalid_input", "title")
    assert conflict.value.code == "idempotency_conflict"
    assert "not-a-real-token" not in repr(unauthorized.value)


async def test_a_mistaken_argument_is_refused_before_anything_is_sent(relay, connect):
    client = connect(relay)
    for mistake in [
        lambda: client.request_approval("Pay?", metadata={"amount": float("nan")}),
        lambda: client.request_approval("Pay?", metadata={"when": object()}),
        lambda: client.request_approval("Pay?", idempotency_key="two\nlines"),
        lambda: client.ask_question("Where?", "eu"),
        lambda: client.ask_question(["Where?", "When?"]),
        lambda: client.ask_question([{"question": "Where?"}], ["eu"]),
        lambda: client.bulk("one-id", "approve"),
        lambda: client.get(""),
        lambda: client.cancel(".."),
    ]:
        with pytest.raises(UsageError):
            await mistake()

    assert relay.sent == b""


async def test_a_list_is_filtered_and_paged(gateway, connect):
    client = connect(gateway)
    for tag in ["a", "b", "c", "a"]:
        await client.request_approval(f"Tagged {tag}", tags=[tag])

    first = await client.list(status="pending", tag=["a", "b"], limit=2)
    second = await client.list(status="pending", tag=["a", "b"], cursor=first.next_cursor)

    assert [request.title for request in (*first, *second)] == ["Tagged a", "Tagged b", "Tagged a"]
    assert second.next_cursor is None


async def test_bulk_tells_what_it_decided_and_what_it_skipped(gateway, connect):
    client = connect(gateway)
    approval = await client.request_approval("Deploy?")
    question = await client.request_question("Where?")

    result = await connect(gateway, "ada").bulk([approval, question.hitl_id], "approve")

    assert result.decided == (approval.hitl_id,)
    assert list(result.skipped) == [question.hitl_id]
