import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from yaml import load

from garim.errors import PolicyError
from garim.policy.editing import edited
from garim.policy.loader import Loader

POLICY = """\
# 우리 회사 정책 🙂
language: ko   # tokens

connections:
  crm:
    url: sqlite:///crm.db
    rules:
      # customer
      - {match: customer.phone, mode: token, kind: phone}  # by name
      - kind: person   # first - key
        match: customer.name
        # why not full?
        mode: token

      # contract
      - { match: "contract.*",   mode: pass }
    templates:
      due:
        sql: |
          select 1  # not a comment

      bare: {sql: select 2, rules: [{match: a, mode: drop}, {match: b, mode: null}]}
  flush:
    url: sqlite:///b.db
    rules:
    - {match: only, mode: full}
  empty:
    url: sqlite:///c.db
    rules: []  # none yet
  spread:
    url: sqlite:///d.db
    rules: [
      {match: a, mode: full},  # one
      {match: b, mode: full}
    ]
patterns:   # to come
# the end
"""
CRM = ("connections", "crm", "rules")
NEW = {"match": "*_ssn", "mode": "null"}
LINE = '- {match: "*_ssn", mode: "null"}\n'
PHONE = {"match": "customer.phone", "mode": "partial", "keep_tail": 4}


def value_at(text, location):
    found = load(text, Loader)
    for key in location:
        found = (found or {}).get(key)
    return found


@pytest.mark.parametrize(
    ("location", "value", "old", "new"),
    [
        ((*CRM, 0), PHONE, "token, kind: phone}", "partial, keep_tail: 4}"),
        (
            (*CRM, 0),
            None,
            "      - {match: customer.phone, mode: token, kind: phone}  # by name\n",
            "",
        ),
        ((*CRM, 1, "mode"), "full", "        mode: token\n", "        mode: full\n"),
        ((*CRM, 1, "kind"), None, "- kind: person   # first - key\n", "-\n"),
        ((*CRM, 3), NEW, "mode: pass }\n", f"mode: pass }}\n      {LINE}"),
        (
            ("connections", "flush", "rules", 1),
            NEW,
            "only, mode: full}\n",
            f"only, mode: full}}\n    {LINE}",
        ),
        (("connections", "flush", "rules", 0), None, "\n    - {match: only, mode: full}", " []"),
        (
            ("connections", "empty", "rules", 0),
            NEW,
            " []  # none yet\n",
            f"  # none yet\n      {LINE}",
        ),
        (("connections", "spread", "rules", 0), None, "      {match: a, mode: full},  # one\n", ""),
        (
            ("connections", "crm", "templates", "bare", "rules", 1),
            None,
            ", {match: b, mode: null}",
            "",
        ),
        (
            ("connections", "crm", "templates", "due", "rules", 0),
            NEW,
            "not a comment\n",
            f"not a comment\n        rules:\n          {LINE}",
        ),
        (
            ("patterns", "no"),
            {"regex": r"PL-\d{8}"},
            "to come\n",
            "to come\n  \"no\": {regex: 'PL-\\d{8}'}\n",
        ),
        (
            ("tools", "a__b", "approval"),
            "none",
            "to come\n",
            "to come\ntools:\n  a__b: {approval: none}\n",
        ),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_place_changes(location, value, old, new, newline):
    assert POLICY.count(old) == 1
    result = edited(POLICY.replace("\n", newline), location, value)
    assert result == POLICY.replace(old, new).replace("\n", newline)


@pytest.mark.parametrize("text", ["", "# only a comment", "{}", '{"language": "ko"}', "---\n"])
def test_a_policy_with_next_to_nothing_in_it_can_be_edited(text):
    result = edited(text, ("patterns", "a"), {"regex": "x"})
    assert value_at(result, ("patterns",)) == {"a": {"regex": "x"}}
    assert ("# only" in result) == ("# only" in text)


def test_writing_what_is_there_changes_nothing():
    assert edited(POLICY, (*CRM, 2), {"mode": "pass", "match": "contract.*"}) == POLICY
    assert edited(POLICY, ("tools", "absent"), None) == POLICY


@pytest.mark.parametrize("connection", ["a", "b"])
def test_rules_shared_through_an_anchor_are_not_changed_for_both(connection):
    text = "connections:\n  a:\n    rules: &same\n      - {match: x, mode: full}\n"
    text += "  b:\n    rules: *same\n"
    with pytest.raises(PolicyError, match="anchor"):
        edited(text, ("connections", connection, "rules", 0, "mode"), "pass")


LISTS = [
    CRM,
    *(("connections", name, "rules") for name in ("flush", "empty", "spread")),
    *(("connections", "crm", "templates", name, "rules") for name in ("due", "bare")),
]
RULES = st.fixed_dictionaries(
    {"match": st.text(), "mode": st.sampled_from(["null", "pass", "token"])},
    optional={"keep_head": st.integers(0, 9), "patterns": st.lists(st.text(max_size=3))},
)


@settings(max_examples=20)
@given(
    st.lists(st.tuples(st.sampled_from(LISTS), st.integers(0, 3), st.none() | RULES), max_size=4)
)
def test_any_edits_read_back_and_keep_the_comments_that_stand_alone(edits):
    text = POLICY
    for location, index, rule in edits:
        rules = value_at(text, location) or []
        index = min(index, len(rules))
        text = edited(text, (*location, index), rule)
        rules[index : index + 1] = [rule] if rule else []
        assert (value_at(text, location) or []) == rules
    assert load(text, Loader)["language"] == "ko"
    assert re.findall(r"^ *# (customer|contract|the end)", text, re.M) == [
        "customer",
        "contract",
        "the end",
    ]
