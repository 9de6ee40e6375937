"""Reading a set of files again and again, where a file that breaks keeps its last good version."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from gateway.files.problems import Report
from gateway.files.saved import SavedFile

Content = TypeVar("Content")


class LastGood(Generic[Content]):
    def __init__(self) -> None:
        self._contents: dict[str, Content] = {}

    def update(
        self,
        files: Mapping[str, SavedFile],
        read: Callable[[str, SavedFile, Report], Content | None],
        report: Report,
    ) -> Mapping[str, Content]:
        """What each file holds, by its name in `files`. `read` gives None for one to ignore."""
        contents = {}
        for name, file in files.items():
            own_report = Report()
            content = read(name, file, own_report)
            report.extend(own_report.problems)
            if own_report.failed:
                content = self._contents.get(name)
            if content is not None:
                contents[name] = content
        self._contents = contents
        return contents
