"""`*.context.md`: what a role should know when a person replies to a feature's card."""

from gateway.files.documents import read_markdown
from gateway.files.problems import Place, Report
from gateway.files.saved import SavedFile
from gateway.model.brain import FeatureContext

_MOST_KEPT = 1000


def context_name(path: str) -> str | None:
    """Its whole path, as two folders may each have a file of one name."""
    return path if path.lower().endswith(".context.md") else None


def read_context(name: str, file: SavedFile, report: Report) -> FeatureContext | None:
    document = read_markdown(file, report, shared=True)
    if document is None:
        return None
    fields = document.settings.section("feature", "keep")
    features = frozenset(filter(None, (word.text() for word in fields["feature"].words())))
    keep = fields["keep"].integer(0, 0, _MOST_KEPT)
    if report.failed:
        return None
    if not features:
        # Only a warning: an agent engine that shares the brain may have such files of its own.
        fields["feature"].warn(
            "No card attaches this file. Name a feature in its front matter, as `feature: billing`."
        )
        return None
    if not document.body:
        report.warn(Place(file.path), "This attaches nothing. Write it below the front matter.")
        return None
    return FeatureContext(features, keep, document.body)
