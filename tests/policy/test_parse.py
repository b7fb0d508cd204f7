from pathlib import Path

import pytest

import garim
from garim.policy.parse import parse_policy
from garim.policy.rights import identify, revealed


def parsed(text, **environment):
    return parse_policy(text, Path("/etc/garim/garim.yaml"), environment)


def rule(text):
    return f"connections:\n  crm:\n    url: sqlite:///a.db\n    rules:\n      - {text}\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("language: ko\nrolse: {}", 2, "did you mean roles?"),
        ("language: fr", 1, "'ko' or 'en'"),
        ("roles: {staff: {}}\nusers:\n  joon: {roles: [staf]}", 3, "did you mean staff?"),
        ("roles:\n  a: {reveal: [phon]}", 2, "did you mean phone?"),
        ("roles:\n  a: {}\n  a: {reveal: all}", 3, "given twice"),
        ("roles:\n\ta: {}", 2, "indent with spaces"),
        ("patterns:\n  p: {regex: '(a'}", 2, "not valid"),
        ("patterns:\n  p: {regex: '(?<=a)b'}", 2, "look-around"),
        ("patterns:\n  p: {regex: 'a*'}", 2, "empty text"),
        ('patterns:\n  p: {regex: "PL-\\d"}', 2, "single quotes"),
        ('patterns:\n  p: {regex: "\\bPL"}', 2, "single quotes"),
        ("patterns:\n  phone: {regex: a}", 2, "built in"),
        ("patterns:\n  p: {regex: a, label: 이름}", 1, "share the label"),
        ("dictionaries:\n  d: {connection: crm, query: x}", 2, "not among the connections"),
        ("dictionaries:\n  d: {}", 2, "either file"),
        ("connections:\n  crm: {url: '${NOPE}'}", 2, "NOPE is not set"),
        ("connections:\n  crm: {rules: []}", 2, "url: this key is required"),
        (rule("{match: *_phone, mode: full}"), 5, "needs quotes"),
        (rule("{match: a, mode: tokn}"), 5, "'token'"),
        (rule("{match: a, mode: full, keep_head: 2}"), 5, "no effect"),
        (rule("{match: a, mode: partial, kep_head: 2}"), 5, "did you mean keep_head?"),
        (rule("{match: '/(/', mode: full}"), 5, "not valid"),
        ("connections:\n  crm:\n    roles:\n    #  - boss\n", 3, "no role is listed"),
        ("language:\u00a0ko\nroles: {}", 2, "no-break"),
        (
            "connections: {crm: {url: 'sqlite:///a', templates: {card: {sql: select 1}}}}\n"
            "assistants: {a: {record: {connection: crm, template: cart, allow: [id]}}}",
            2,
            "not among the templates of crm; did you mean card?",
        ),
        ("language:\u00a0ko  # a\n\n\nroles: {}", 4, "line 1 has a no-break"),
        ("users:\n  a: {attributes: {branch: [1.10]}}", 2, "put it in quotes"),
        ("key_file: ~no-such-user/key", 1, "home folder"),
        ("language: !!bool x", 1, "a date or a tag"),
        ("- a", 1, "expected keys"),
    ],
)
def test_an_error_gives_file_line_cause_and_mend(text, line, words):
    with pytest.raises(garim.PolicyError) as refusal:
        parsed(text)
    assert str(refusal.value).startswith(f"garim.yaml:{line}: ")
    assert words in str(refusal.value)


def test_every_problem_is_reported_at_once():
    with pytest.raises(garim.PolicyError) as refusal:
        parsed("language: fr\nstor: x\nroles: []")
    assert [line.split(":")[1] for line in str(refusal.value).splitlines()] == ["1", "2", "3"]


@pytest.mark.parametrize("url", ["hunter2", "[postgresql://a:hunter2@b", "{a: hunter2}"])
def test_an_error_never_quotes_a_password(url):
    with pytest.raises(garim.PolicyError) as refusal:
        parsed(f"connections:\n  crm:\n    url: {url}\n")
    assert "hunter2" not in str(refusal.value)
    assert refusal.value.__context__ is None


def test_paths_start_at_the_file_and_variables_are_expanded():
    policy = parsed("connections: {crm: {url: 'sqlite:///${NAME}.db'}}\nroles:", NAME="crm")
    assert policy.connections["crm"].url == "sqlite:////etc/garim/crm.db"
    assert policy.store == "sqlite:////etc/garim/.garim/store.db"
    uri = parsed("connections: {crm: {url: 'sqlite:///file:a.db?uri=true'}}").connections["crm"]
    assert uri.url == "sqlite:///file:/etc/garim/a.db?uri=true"


def test_an_unquoted_null_is_the_null_mode():
    assert parsed(rule("{match: a, mode: null}")).connections["crm"].rules[0].mode == "null"


def test_an_id_stays_as_it_is_written():
    users = parsed("users: {00123: {}, 456: {}, 12e3: {}, 1_2: {attributes: {b: 11_12}}}").users
    assert list(users) == ["00123", "456", "12e3", "1_2"]
    assert users["1_2"].attributes == {"b": "11_12"}


def test_a_setting_may_group_its_digits():
    assert parsed("files: {max_members: 10_000}").files.max_members == 10_000


def test_reveal_all_leaves_out_the_restricted_kinds():
    policy = parsed(
        "patterns: {policy_no: {regex: a}}\n"
        "roles: {a: {reveal: all}, b: {reveal: [rrn]}, c: {admin: true}}\n"
        "users: {one: {roles: [a]}, two: {roles: [a, b]}, three: {roles: [c]}}"
    )
    one, two, three = (revealed(policy, identify(policy, user)) for user in policy.users)
    assert {"phone", "policy_no"} <= one
    assert not one & {"rrn", "foreigner_id", "secret"}
    assert two - one == {"rrn"}
    assert not three
