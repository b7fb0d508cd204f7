from typing import get_args

import pytest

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
