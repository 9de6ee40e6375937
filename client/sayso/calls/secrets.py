"""Fetching what a person entered in a masked field."""

from collections.abc import Mapping

from sayso.errors import UsageError
from sayso.plans import Call, Plan, fetch, path_of


def get_secret(ref: Mapping[str, str] | str) -> Plan[str]:
    """The value behind `{"secretRef": ...}`, or behind that reference alone.

    Only the asking key behind the request gets it. Raises `NotFoundError` for any other
    credential, and once the secret has expired.
    """
    name = ref.get("secretRef") if isinstance(ref, Mapping) else ref
    if not isinstance(name, str):
        raise UsageError('Pass the field of `data` that holds {"secretRef": ...}.')
    return fetch(Call("GET", path_of("secrets", name)), lambda body: str(body["value"]))
