"""The manual's links lead somewhere."""

import re

from tests.support.manual import PAGES, ROOT, prose_of


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def targets_in(page):
    """Of its Markdown links and images, and of its `<img>` tags."""
    prose = prose_of(page)
    targets = re.findall(r"\]\(([^)]*)\)", prose) + re.findall(r'<img [^>]*src="([^"]*)"', prose)
    return [target for target in targets if not target.startswith(("http:", "https:"))]


def test_every_link_names_a_file_and_a_heading_that_exist():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]:
        for link in targets_in(page):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []
