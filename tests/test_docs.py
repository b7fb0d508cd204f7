import re
from pathlib import Path

import pytest

import garim
from garim.demo.data import create_demo

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.fixture
def demo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return create_demo(tmp_path)


@pytest.mark.parametrize("page", ["README.md", "README.ko.md", "docs/library.md"])
def test_the_examples_run_on_the_demo(demo, page):
    names = {}
    exec("\n".join(blocks(ROOT / page, "python")), names)
    names["gate"].close()


def test_the_example_policy_opens_and_masks(demo):
    demo.write_text(blocks(ROOT / "docs/policy.md", "yaml")[0], "utf-8")
    with garim.Gate.open(demo) as gate:
        table = gate.session("joon").query("crm", "select phone, grade from customer limit 1")
    assert table.rows == [("[전화번호-1]", "****")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
