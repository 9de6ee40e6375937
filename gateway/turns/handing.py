"""A turn as its role's command or webhook gets it."""

import json
from typing import Any

from gateway.model.settings import Config
from gateway.processes.jobs import Job
from gateway.turns.starting import Run


def as_job(run: Run, delivery_id: str, config: Config) -> Job:
    role = run.role
    ours = {
        "SAYSO_URL": config.server.local_url,
        "SAYSO_TOKEN": run.token,
        "SAYSO_AGENT_ID": run.session.agent_id,
        "SAYSO_DELIVERY_ID": delivery_id,
        "SAYSO_SESSION_ID": run.session.id,
        "SAYSO_TURN_ID": run.turn.id,
        **run.secrets,
    }
    if run.answer is not None:
        ours["SAYSO_ANSWER"] = run.answer.replace("\0", "\ufffd")
    return Job(
        command=role.run or config.default_run,
        stdin=f"{run.message}\n",
        timeout=run.timeout,
        cwd=role.workdir,
        env={**role.env, **run.env, **ours},
        files={
            "SAYSO_EVENT_FILE": json.dumps(run.event, ensure_ascii=False),
            "SAYSO_HISTORY_FILE": json.dumps(run.history, ensure_ascii=False),
            "SAYSO_INSTRUCTIONS_FILE": role.instructions,
        },
        secrets=[*config.secrets, *role.env.values(), *run.env.values(), run.token],
        replies=not run.session.one_shot,
        mark=f"SAYSO_TURN_ID={run.turn.id}",
    )


def as_webhook_body(run: Run, config: Config) -> dict[str, Any]:
    """It has no environment, so it gets no secret's value."""
    return {
        "text": run.message,
        "event": run.event,
        "agent": {
            "agentId": run.session.agent_id,
            "role": run.role.name,
            "instructions": run.role.instructions,
            "url": config.server.url,
            "token": run.token,
        },
        "turn": {"turnId": run.turn.id, "sessionId": run.session.id, "history": run.history},
    }
