"""What the gateway returns, as typed values."""

from sayso.results.agents import Agent, AgentInbox, AgentState, PendingRequest
from sayso.results.attachments import Attachment
from sayso.results.comments import Comment
from sayso.results.grants import Budget, EndedRun, Grant, GrantCheck, GrantPage, GrantStatus
from sayso.results.parts import (
    Answer,
    Approvals,
    Claim,
    Delivery,
    Edit,
    Json,
    Outcome,
    Result,
    Verdict,
    answers_in,
)
from sayso.results.queue import BulkResult, Page
from sayso.results.reports import AlwaysApproved, Figures, Report
from sayso.results.request import Decision, Request, Status

__all__ = [
    "Agent",
    "AgentInbox",
    "AgentState",
    "AlwaysApproved",
    "Answer",
    "Approvals",
    "Attachment",
    "Budget",
    "BulkResult",
    "Claim",
    "Comment",
    "Decision",
    "Delivery",
    "Edit",
    "EndedRun",
    "Figures",
    "Grant",
    "GrantCheck",
    "GrantPage",
    "GrantStatus",
    "Json",
    "Outcome",
    "Page",
    "PendingRequest",
    "Report",
    "Request",
    "Result",
    "Status",
    "Verdict",
    "answers_in",
]
