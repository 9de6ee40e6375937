"""A gateway with a capability policy, and the calls that tests of grants make."""

import json
from datetime import datetime

POLICY = {
    "email:send": {"risk": "dangerous", "lifeHours": 12, "description": "Send mail as us."},
    "crm:write": {"risk": "moderate", "lifeHours": 48},
    "crm:read": {"risk": "safe", "approval": False},
    "budget:widen": {"risk": "dangerous", "adminOnly": True},
}
THREE = ["email:send", "crm:write", "files:delete"]


def write_policy(gateway, policy=POLICY):
    gateway.write("engine-capabilities.json", json.dumps(policy))


def with_policy(gateway):
    """The role `mailer` holds two capabilities of a runtime's, and none of the gateway's."""
    write_policy(gateway)
    gateway.write("role-mailer.md", "---\ncapabilities: [email:send, crm:read]\n---\n")
    gateway.write("role-admin.md", "---\ncapabilities: ['*']\n---\n")
    return gateway


def subject_of(agent):
    return f"agent:{agent['agentId']}"


def hours_of(grant):
    """From when it was given to when it expires."""
    life = datetime.fromisoformat(grant["expiresAt"]) - datetime.fromisoformat(grant["createdAt"])
    return life.total_seconds() / 3600


async def ok(call, status=200):
    response = await call
    assert response.status_code == status, response.text
    return response.json()


async def error_of(call, status):
    return (await ok(call, status))["error"]


def ask(gateway, capabilities, by="ci", **fields):
    body = {"kind": "grant_request", "capabilities": capabilities, "reason": "For the newsletter"}
    return gateway.call("POST", "/v1/requests", {**body, **fields}, by=by)


def give(gateway, subject, *capabilities, by="ada", **fields):
    body = {"subject": subject, "capabilities": capabilities, "lifeHours": 1, **fields}
    return gateway.call("POST", "/v1/grants", body, by=by)


def change(gateway, verb, grant, by="ada", **body):
    return gateway.call("POST", f"/v1/grants/{grant['grantId']}/{verb}", body, by=by)


def check(gateway, capability, by, **fields):
    return gateway.call("POST", "/v1/grants/check", {"capability": capability, **fields}, by=by)


async def allowed(gateway, capability, by, **fields):
    return (await ok(check(gateway, capability, by, **fields)))["allowed"]


async def read_grant(gateway, naming_it):
    return await ok(gateway.call("GET", f"/v1/grants/{naming_it['grantId']}", by="ada"))


async def listed(gateway, by="ada", **filters):
    return (await ok(gateway.call("GET", "/v1/grants", by=by, **filters)))["items"]


async def pending(gateway, **filters):
    page = await ok(gateway.call("GET", "/v1/requests", by="ada", status="pending", **filters))
    return page["items"]
