"""Finding the mistakes in a Jinja2 template without rendering it."""

from jinja2 import Environment, TemplateSyntaxError

from gateway.files.problems import Place, Report


def check_jinja(environment: Environment, source: str, start: Place, report: Report) -> None:
    try:
        environment.compile(source)
    except TemplateSyntaxError as error:
        place = Place(start.file, (start.line or 1) + error.lineno - 1)
        report.error(place, f"This is not valid Jinja2: {error.message}")
    except (RecursionError, SyntaxError):
        report.error(start, "This template is nested too deeply. Flatten it.")
