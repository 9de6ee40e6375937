"""The approval that a job asks for, from its inputs and from what GitHub says of the run."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sayso.cli import values
from sayso.fields import Link
from sayso.github_action import inputs
from sayso.results import Json

# A job claims at once. An approval that is left this long was given to one that has died.
CLAIM_WITHIN_MS = 10 * 60 * 1000

# Where an event names someone who is behind the change. Each kind of event has only some.
_AUTHORS = (
    "pull_request.user.login",
    "issue.user.login",
    "head_commit.author.username",
    "release.author.login",
    "deployment.creator.login",
    "workflow_run.actor.login",
    "workflow_run.triggering_actor.login",
)


def approval_fields() -> dict[str, Any]:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    repository, job = os.environ["GITHUB_REPOSITORY"], os.environ["GITHUB_JOB"]
    commit = inputs.optional("commit", inputs.commit) or os.environ["GITHUB_SHA"]
    return {
        "message": inputs.exact("message"),
        "operation": inputs.exact("operation") or f"Run {job} in {repository} at {commit}",
        "attachments": inputs.lines("attach", Path) or None,
        "links": [*_links(repository, commit, event), *inputs.lines("links", values.link)],
        "tags": inputs.names("tags") or None,
        "route": inputs.optional("route", str),
        "risk": inputs.optional("risk", str.lower),
        "approvals_needed": inputs.optional("approvals-needed", inputs.count),
        "not_by": _not_by(event) or None,
        "expires_in_ms": inputs.required("expires", values.milliseconds),
        "claim_within_ms": CLAIM_WITHIN_MS,
        "allow_reply": False,
        "producer": "github-actions",
        "metadata": {
            "repository": repository,
            "commit": commit,
            "ref": os.environ["GITHUB_REF"],
            "workflow": os.environ["GITHUB_WORKFLOW"],
            "job": job,
            "event": os.environ["GITHUB_EVENT_NAME"],
        },
    }


def _links(repository: str, commit: str, event: Json) -> Iterator[Link]:
    home = f"{os.environ['GITHUB_SERVER_URL']}/{repository}"
    run, attempt = os.environ["GITHUB_RUN_ID"], os.environ["GITHUB_RUN_ATTEMPT"]
    yield {"type": "repository", "id": repository, "url": home}
    yield {"type": "commit", "id": commit[:12], "url": f"{home}/commit/{commit}"}
    if number := _at(event, "pull_request.number"):
        yield {"type": "pull request", "id": str(number), "url": f"{home}/pull/{number}"}
    yield {
        "type": "run",
        "id": run if attempt == "1" else f"{run}, attempt {attempt}",
        "url": f"{home}/actions/runs/{run}/attempts/{attempt}",
    }


def _not_by(event: Json) -> list[str]:
    named = inputs.names("not-by")
    if inputs.required("allow-authors", inputs.boolean):
        return named
    # Always as an alias: a bare login could be the name of somebody else in the config.
    authors = [f"github:{login.lower()}" for login in _authors(event) if login]
    return list(dict.fromkeys([*authors, *named]))


def _authors(event: Json) -> Iterator[str | None]:
    # In a re-run, the actor is still whoever started the first attempt.
    yield os.environ["GITHUB_ACTOR"]
    yield os.environ["GITHUB_TRIGGERING_ACTOR"]
    for path in _AUTHORS:
        yield _at(event, path)
    for pushed in event.get("commits") or ():
        yield _at(pushed, "author.username")


def _at(found: Any, path: str) -> Any:
    for key in path.split("."):
        found = (found or {}).get(key)
    return found
