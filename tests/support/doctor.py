"""`sayso doctor`, run in this process."""

import asyncio
import io
import json
from contextlib import redirect_stdout
from dataclasses import dataclass

from sayso.cli import main
from tests.support.permissions import as_an_ordinary_user


@dataclass
class Diagnosis:
    code: int
    out: str

    def said(self, status, check=None):
        """The subject and message of each finding with this status."""
        rows = json.loads(self.out)["checks"]
        rows = [row for row in rows if row["status"] == status and check in (None, row["check"])]
        return [": ".join(filter(None, (row["subject"], row["message"]))) for row in rows]

    def failure(self, check):
        """What this check's one failure says."""
        assert self.code == 1
        (message,) = self.said("failure", check)
        return message


async def doctor(gateway, listen=0, *, as_saved=False):
    if not as_saved:
        gateway.write_config()
    args = ["doctor", "--json", "--config", str(gateway.config_path), "--listen", str(listen)]
    with redirect_stdout(io.StringIO()) as out:
        code = await asyncio.to_thread(as_an_ordinary_user, main, args)
    assert json.loads(out.getvalue())["ok"] is (code == 0)
    for holder in (*gateway.config["bots"], *gateway.config["keys"]):
        for secret in filter(None, (holder.get("token"), holder.get("appToken"))):
            assert secret not in out.getvalue()
    return Diagnosis(code, out.getvalue())
