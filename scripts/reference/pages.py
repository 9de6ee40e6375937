"""The reference pages: written by hand, but for the regions between two marks."""

import re
from collections.abc import Mapping
from pathlib import Path

from scripts.reference import commands, config_keys, routes

FOLDER = Path(__file__).parents[2] / "docs" / "reference"


def current_pages() -> dict[Path, str]:
    """Each page as it should read."""
    regions_by_page = {
        FOLDER / "configuration.md": config_keys.regions(),
        FOLDER / "commands.md": commands.regions(),
        FOLDER / "http-api.md": routes.regions(),
    }
    return {path: _filled(path, regions) for path, regions in regions_by_page.items()}


def _filled(path: Path, regions: Mapping[str, str]) -> str:
    page = path.read_text(encoding="utf-8")
    for name, text in regions.items():
        start, end = f"<!-- make docs: {name} -->", "<!-- end -->"
        region = re.search(f"{start}(.*?){end}", page, re.DOTALL)
        if region is None:
            raise SystemExit(f"{path.name} has no place for `{name}`. Add {start} and {end}.")
        page = f"{page[: region.start(1)]}\n{text}\n{page[region.end(1) :]}"
    return page
