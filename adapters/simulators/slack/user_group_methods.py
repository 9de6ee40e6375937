"""The `usergroups.*` methods."""

from adapters.simulators.slack.protocol import ApiError, Json
from adapters.simulators.slack.workspace import Workspace


def list_users(workspace: Workspace, arguments: Json) -> Json:
    workspace.require_scope("usergroups:read")
    if not arguments.get("usergroup"):
        raise ApiError("invalid_arguments")
    if workspace.is_on_free_plan:
        raise ApiError("plan_upgrade_required")
    if arguments["usergroup"] not in workspace.user_groups:
        raise ApiError("no_such_subteam")
    return {"users": list(workspace.user_groups[arguments["usergroup"]])}
