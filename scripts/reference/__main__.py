"""`make docs`."""

from scripts.reference.pages import current_pages

for path, text in current_pages().items():
    path.write_text(text, encoding="utf-8")
