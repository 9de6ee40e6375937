"""A number of things, in words."""


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def findings(counts: dict[str, int]) -> str:
    """The last line of a report, from how many there are of each sort."""
    found = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    return f"Found {found or 'no problems'}."
