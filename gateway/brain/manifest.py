"""`constitution/MANIFEST.yaml`."""

from gateway.files.documents import read_yaml
from gateway.files.problems import Report
from gateway.files.saved import SavedFile
from gateway.model.brain import Manifest

# A hundred years: far enough to mean never, and near enough to add to a date.
MAX_HOURS = 876_000
MAX_MS = MAX_HOURS * 3_600_000


def is_manifest(path: str) -> bool:
    return path.lower() in ("constitution/manifest.yaml", "constitution/manifest.yml")


def read_manifest(file: SavedFile, report: Report) -> Manifest | None:
    root = read_yaml(file, report, shared=True)
    if root is None:
        return None
    fields = root.section("chief", "delegation", "pipelines")
    chief_role = fields["chief"].section("role")["role"]
    parent_first = fields["delegation"].section("parentFirstMs")["parentFirstMs"]
    expiry = fields["pipelines"].section("approvalExpiresInHours")["approvalExpiresInHours"]
    return Manifest(
        chief_role=chief_role.text(Manifest.chief_role),
        parent_first_ms=parent_first.integer(Manifest.parent_first_ms, 0, MAX_MS),
        approval_expires_in_hours=expiry.number(Manifest.approval_expires_in_hours, 0, MAX_HOURS),
    )
