"""Writing an asker's URL so that it shows where it leads."""

from pydantic import AnyHttpUrl

from gateway.infra.text.redaction import REDACTED


def as_followed(url: str) -> str | None:
    """The URL as a browser reads it, in ASCII. None if it leads nowhere.

    A host in lookalike letters becomes `xn--…`. A user name is left out, as in
    `https://github.com@evil.example` it passes for the host.
    """
    try:
        parsed = AnyHttpUrl(url)
    except ValueError:
        return None
    scheme, _, rest = str(parsed).partition("://")
    if parsed.username or parsed.password:
        rest = rest.partition("@")[2]
    return None if REDACTED in rest else f"{scheme}://{rest}"
