"""How often redaction is wrong, each way: `python -m benchmarks.redaction`.

The source code is that of this Python and its installed packages. The secrets are random values
in vendors' formats, some of which redaction has no pattern for.
"""

import io
import random
import re
import string
import sysconfig
import tokenize
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gateway.infra.text.redaction import REDACTED, Redactor

ALPHABETS = {
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "lower": string.ascii_lowercase,
    "letters": string.ascii_letters,
    "base32": string.ascii_uppercase + "234567",
    "base62": string.ascii_letters + string.digits,
    "base64": string.ascii_letters + string.digits + "+/",
    "url": string.ascii_letters + string.digits + "-_",
    "symbols": string.ascii_letters + string.digits + "!@#$%^&*",
}
# These say what they are, so they are also tried with no name beside them.
PREFIXED = {
    "Anthropic": "sk-ant-api03-{url:93}AA",
    "AWS key id": "AKIA{base32:16}",
    "Databricks": "dapi{hex:32}",
    "DigitalOcean": "dop_v1_{hex:64}",
    "Docker Hub": "dckr_pat_{url:27}",
    "GitHub": "ghp_{base62:36}",
    "GitHub, fine-grained": "github_pat_{base62:22}_{base62:59}",
    "GitLab": "glpat-{url:20}",
    "Google API key": "AIza{url:35}",
    "Google OAuth": "GOCSPX-{url:28}",
    "Hugging Face": "hf_{letters:34}",
    "JWT": "eyJ{url:33}.eyJ{url:60}.{url:43}",
    "Linear": "lin_api_{base62:40}",
    "npm": "npm_{base62:36}",
    "OpenAI": "sk-proj-{url:74}T3BlbkFJ{url:74}",
    "PyPI": "pypi-AgEIcHlwaS5vcmc{url:150}",
    "SendGrid": "SG.{url:22}.{url:43}",
    "Shopify": "shpat_{hex:32}",
    "Slack": "xoxb-{digits:12}-{digits:13}-{base62:24}",
    "Stripe": "sk_live_{base62:24}",
    "Telegram": "{digits:10}:AA{url:33}",
    "Vault": "hvs.{url:90}",
}
UNMARKED = {
    "AWS secret key": "{base64:40}",
    "Azure storage key": "{base64:86}==",
    "Cloudflare": "{url:40}",
    "Twilio": "{hex:32}",
    "UUID": "{hex:8}-{hex:4}-4{hex:3}-a{hex:3}-{hex:12}",
}
PASSWORDS = {
    "Google app password": "{lower:16}",
    "12 letters and digits": "{base62:12}",
    "16 with symbols": "{symbols:16}",
}
AS_A_TOKEN = (
    "API_TOKEN={} ./deploy",
    'api_key = "{}"',
    "secret_key = {}",
    '{{"clientSecret": "{}"}}',
    "auth:\n  token: {}\n",
    "deploy --api-key {} --prod",
    "curl -H 'Authorization: Bearer {}' https://api.example",
)
AS_A_PASSWORD = ("DB_PASSWORD='{}' ./migrate", 'password = "{}"', "mysql -u app -p'{}' shop")
ALONE = ("Use {} for now.",)
GROUPS = {
    "tokens with a prefix, under a name": (PREFIXED, AS_A_TOKEN),
    "tokens with a prefix, alone": (PREFIXED, ALONE),
    "tokens with no prefix, under a name": (UNMARKED, AS_A_TOKEN),
    "generated passwords, under a name": (PASSWORDS, AS_A_PASSWORD),
}
_RANDOM_PART = re.compile(r"\{(\w+):(\d+)\}")


@dataclass
class Damage:
    """What redaction did to source code, which is taken to hold no secret."""

    lines: int = 0
    changed: list[str] = field(default_factory=list)
    in_code: list[str] = field(default_factory=list)  # not in a string or a comment


def python_files(folder: Path) -> Iterator[Path]:
    """Without the packages that are installed below it."""
    for path in sorted(folder.rglob("*.py")):
        if "site-packages" not in path.relative_to(folder).parts:
            yield path


def damage_to(paths: Iterable[Path], redactor: Redactor) -> Damage:
    damage = Damage()
    for path in paths:
        source = path.read_text(errors="replace")
        damage.lines += source.count("\n")
        redacted = redactor.text(source)
        if redacted != source:
            lines = redacted.split("\n")
            new = set(lines) - set(source.split("\n"))
            damage.changed += [line for line in lines if line in new]
            damage.in_code += [line for line in _redacted_as_code(redacted) if line in new]
    return damage


def _redacted_as_code(source: str) -> set[str]:
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    return {it.line.rstrip("\n") for it in tokens if it.string == REDACTED.strip("[]")}


def misses(group: str, redactor: Redactor, samples: int) -> tuple[Counter[str], int]:
    """How many secrets of each format were not hidden whole, and how many were tried in all."""
    formats, settings = GROUPS[group]
    chance = random.Random(group)

    def fill(part: re.Match[str]) -> str:
        return "".join(chance.choices(ALPHABETS[part[1]], k=int(part[2])))

    missed: Counter[str] = Counter()
    for name, shape in formats.items():
        for setting in settings * samples:
            text = setting.format(_RANDOM_PART.sub(fill, shape))
            if redactor.text(text) != setting.format(REDACTED):
                missed[name] += 1
    return missed, len(formats) * len(settings) * samples


def main() -> None:
    redactor = Redactor()
    for place in ("stdlib", "purelib"):
        damage = damage_to(python_files(Path(sysconfig.get_path(place))), redactor)
        changed, in_code = len(damage.changed), len(damage.in_code)
        print(f"{place}: {changed:,} of {damage.lines:,} lines changed, {in_code:,} in their code")
    for group in GROUPS:
        missed, tried = misses(group, redactor, samples=200)
        print(f"{group}: {missed.total():,} of {tried:,} missed: {dict(missed)}")


if __name__ == "__main__":
    main()
