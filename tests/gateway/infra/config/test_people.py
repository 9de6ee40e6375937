"""People's backups and aliases, as the config gives them."""

import pytest


def with_ada(*others):
    ada = "{name: ada, owner: true, aliases: [GitHub:Ada-L, github:ada-l]}"
    return f"people: [{', '.join([ada, *others])}]"


def test_an_alias_is_matched_in_any_case_and_a_backup_may_be_listed_later(folder):
    loaded = folder.load(with_ada("{name: bob, backup: cy}", "{name: cy}"))

    assert loaded.problems == ()
    assert loaded.config.listed("GITHUB:ada-L").other_aliases == ("github:ada-l",)
    assert loaded.config.listed("bob").backup == "cy"


def test_removing_someone_who_is_a_backup_is_not_held_up(folder):
    loaded = folder.load(with_ada("{name: bob, backup: Ada}"))

    (warning,) = loaded.problems
    assert "so bob has no backup. Did you mean `ada`?" in warning.message
    assert loaded.config.listed("bob").backup is None


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("backup: bob", "stand in for themselves"),
        ("aliases: [github:ADA-l]", "belongs to one person"),
        ("aliases: [ada]", "like github:p-one"),
        ("aliases: ['github: bob']", "no spaces"),
        ('aliases: ["github:b\\u200bob"]', "like github:p-one"),
        ("aliases: ['\N{CYRILLIC SMALL LETTER KA}ey:ci']", "like github:p-one"),
        ("aliases: [Telegram:1]", "own key `telegram`"),
        ("aliases: [key:ci]", "own names begin with `key:`"),
        ("aliases: [group:finance]", "own names begin with `group:`"),
    ],
)
def test_a_mistake_is_one_error_with_its_fix(folder, setting, advice):
    error = folder.error(with_ada(f"{{name: bob, {setting}}}"))

    assert error.key.startswith("people[1].")
    assert advice in error.message
