"""The report as one HTML page that loads nothing and runs nothing."""

from importlib.metadata import version
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from garim.drill.report import Check, Report, Verdict


def page_of(report: Report) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    paths: dict[str, list[Check]] = {}
    for check in report.checks:
        paths.setdefault(check.path, []).append(check)
    return template.render(report=report, paths=paths, Verdict=Verdict, version=version("garim"))
