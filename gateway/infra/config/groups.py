"""The config's `groups`: those that follow a chat platform's user group."""

from collections.abc import Collection, Mapping

from gateway.infra.config.fields import check_name
from gateway.infra.config.values import Value
from gateway.infra.config.yaml_tree import Entries
from gateway.model.settings import Bot, FollowedGroup
from gateway.ports.surface import Platform


def read_followed_groups(
    value: Value, platforms: Mapping[str, Platform], bots: Collection[Bot]
) -> dict[str, FollowedGroup]:
    offered = {name: it.user_groups for name, it in platforms.items() if it.user_groups}
    groups = {}
    for name, entry in value.entries().items():
        check_name(name, entry)
        fields = entry.section(*offered) if isinstance(entry.node, Entries) else {}
        named = [platform for platform, field in fields.items() if not field.empty]
        if len(named) != 1:
            forms = " or ".join(f"`{name}: {{{platform}: <id>}}`" for platform in offered)
            entry.fail(
                f"Name the one user group that it follows, as in {forms}. To list its members "
                f"yourself, remove this, and give each of them `groups: [{name}]`."
            )
            continue
        (platform,) = named
        field = fields[platform]
        if fix := offered[platform].check_id(field.text()):
            field.fail(f"{field.shown} is not a user group's id. {fix}")
        elif all(bot.platform != platform for bot in bots):
            field.warn(f"No bot can read this, so the group is empty. Add a {platform} bot.")
        groups[name] = FollowedGroup(platform, field.text())
    return groups
