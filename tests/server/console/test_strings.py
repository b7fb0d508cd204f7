import re
import string
from pathlib import Path
from typing import get_args

import pytest

import garim.server.console
from garim.policy.playbooks.steps import KINDS
from garim.policy.rules import Coarse, Mode, UnknownColumnAction, Use
from garim.server.console.strings import strings
from garim.store.runs.rows import State


@pytest.mark.parametrize(
    ("prefix", "choices"),
    [
        ("rules.mode", get_args(Mode)),
        ("rules.help", get_args(Mode)),
        ("rules.allow", get_args(Use)),
        ("rules.coarse", get_args(Coarse)),
        ("rules.unknown", get_args(UnknownColumnAction)),
        ("playbooks.kind", KINDS),
        ("playbooks.state", get_args(State)),
        ("playbooks.news", set(get_args(State)) - {"queued", "running"}),
    ],
)
def test_every_choice_has_a_label(prefix, choices):
    assert {f"{prefix}_{choice}" for choice in choices} <= strings().keys()


def test_both_languages_fill_the_same_places():
    def places(text):
        return {name for _, name, *_ in string.Formatter().parse(text) if name}

    for key, label in strings().items():
        assert label.ko and label.en, key
        assert places(label.ko) == places(label.en) or key.endswith("_one"), key


def test_every_string_that_a_page_names_exists():
    files = Path(garim.server.console.__file__).parent.rglob("*")
    sources = "".join(f.read_text() for f in files if f.suffix in (".py", ".html"))
    named = set(re.findall(r"""\bt\(["'](\w+\.\w+)["'][,)]""", sources))
    assert len(named) > 100 and named <= strings().keys()
