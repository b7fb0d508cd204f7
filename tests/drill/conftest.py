import pytest

from garim.demo.data import create_demo
from garim.drill import Verdict, run, run_drill


class Drilled:
    """The demo's policy, to be edited and then drilled on the paths that a test is about."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.file, self._monkeypatch = folder, create_demo(folder), monkeypatch

    def edit(self, old, new):
        text = self.file.read_text("utf-8")
        assert old in text
        self.file.write_text(text.replace(old, new, 1), "utf-8")

    def add(self, sections):
        self.file.write_text(self.file.read_text("utf-8") + sections, "utf-8")

    def run(self, *drills, **options):
        self._monkeypatch.setattr(run, "DRILLS", drills)
        self.report = run_drill(self.file, **options)
        return self

    def said(self, verdict=Verdict.LEAK):
        """Return the findings of each check with that verdict, by path and subject."""
        return {
            f"{check.path} {check.subject}": " | ".join(check.findings)
            for check in self.report.checks
            if check.verdict is verdict
        }

    def paths(self, verdict=Verdict.LEAK):
        return {check.path for check in self.report.checks if check.verdict is verdict}


@pytest.fixture
def demo(tmp_path, monkeypatch):
    return Drilled(tmp_path, monkeypatch)
