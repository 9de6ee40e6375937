"""Which request an unexpected error was about, for whichever log line ends up reporting it."""

_MARK = "hitlId="


def mark(error: BaseException, request_id: str | None) -> None:
    if request_id:
        error.add_note(_MARK + request_id)


def marked_request(error: BaseException) -> str | None:
    """The first mark is the one made nearest to the fault."""
    notes: list[str] = getattr(error, "__notes__", [])
    return next((note.removeprefix(_MARK) for note in notes if note.startswith(_MARK)), None)
