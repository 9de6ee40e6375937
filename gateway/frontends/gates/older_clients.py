"""Before protocol 2026-07-28, a tool's structured output could only be an object.

A newer server's other output is left out for an older client, which still gets the tool's text.
"""

from gateway.frontends.gates.model import Json

_ANY_OUTPUT_SINCE = "2026-07-28"


def tool_for(protocol: str, tool: Json) -> Json:
    is_an_object = (tool.get("outputSchema") or {}).get("type") == "object"
    return tool if is_an_object or protocol >= _ANY_OUTPUT_SINCE else _without("outputSchema", tool)


def result_for(protocol: str, result: Json) -> Json:
    if isinstance(result.get("structuredContent"), dict) or protocol >= _ANY_OUTPUT_SINCE:
        return result
    return _without("structuredContent", result)


def _without(member: str, whole: Json) -> Json:
    return {name: value for name, value in whole.items() if name != member}
