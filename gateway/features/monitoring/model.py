"""What each running gateway says of its config."""

from gateway.model.json_model import JsonModel


class ConfigProblem(JsonModel):
    text: str
    is_error: bool


class ConfigReport(JsonModel):
    """Its digests are keyed with the encryption key, so no secret can be guessed from them."""

    gateway: str  # its host's name and its port
    file_digest: str  # of the config and `.env` that it read last
    setting_digests: dict[str, str]  # of what is in force, by the setting's name
    is_as_saved: bool  # else it keeps the last good version
    removed: tuple[str, ...]  # from the last good version
    needs_restart: tuple[str, ...]
    problems: tuple[ConfigProblem, ...]
