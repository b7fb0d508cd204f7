import pytest
from hypothesis import given
from hypothesis import strategies as st

from garim import PolicyError, Rule
from garim.columns.rules import Column, Layer, RuleSet, Source

PHONE = Source("Customer", "Home_Phone", "public")


def layer(rules, origin="connection", unknown=None):
    written = [dict(zip(("match", "mode", "kind"), r.split(), strict=False)) for r in rules]
    return Layer(origin, tuple(Rule(**rule) for rule in written), unknown)


@pytest.mark.parametrize(
    ("match", "applies"),
    [
        ("home_phone", True),
        ("CUSTOMER.HOME_PHONE", True),
        ("public.customer.home_phone", True),
        ("*_phone", True),
        ("customer.*", True),
        ("*.home_phone", True),
        ("/PHONE$/", True),
        (r"/^customer\.home/", True),
        ("phone", False),
        ("staff.home_phone", False),
        ("other.customer.home_phone", False),
        ("/customer/", False),
        ("cust*", False),
    ],
)
def test_a_rule_matches_by_name_wildcard_or_regex_whatever_the_case(match, applies):
    decision = RuleSet([layer([f"{match} hash"])]).for_source(PHONE)
    assert decision.mode == ("hash" if applies else "full")


@pytest.mark.parametrize(
    ("rules", "mode"),
    [
        (["customer.home_phone pass", "/phone/ hash"], "hash"),
        (["home_phone null", "customer.home_phone partial"], "partial"),
        (["*_phone null", "home_phone partial"], "partial"),
        (["/phone/ null", "*_phone partial"], "partial"),
        (["* null", "*_phone partial"], "partial"),
        (["home_phone partial", "HOME_PHONE null"], "null"),
    ],
)
def test_within_a_layer_masking_beats_pass_and_then_the_most_specific_wins(rules, mode):
    for ordered in (rules, rules[::-1]):
        assert RuleSet([layer(ordered)]).for_source(PHONE).mode == mode


@pytest.mark.parametrize(
    ("connection", "template", "call", "mode", "origin"),
    [
        ("hash", "null", "full", "hash", "connection"),
        ("pass", "null", "full", "null", "template"),
        ("pass", None, "partial", "partial", "call"),
        ("token", "pass", "pass", "token", "connection"),
        ("pass", "hash", "pass", "hash", "template"),
        (None, "pass", "pass", "full", "default"),
        (None, None, "partial", "full", "default"),
        (None, "token", None, "full", "default"),
        (None, None, "drop", "drop", "call"),
    ],
)
def test_a_lower_layer_adds_masking_and_never_lifts_it(connection, template, call, mode, origin):
    modes = {"connection": connection, "template": template, "call": call}
    layers = [layer([f"home_phone {m}"] if m else [], name) for name, m in modes.items()]
    decision = RuleSet(layers).for_source(PHONE)
    assert (decision.mode, decision.origin) == (mode, origin)


def test_a_rule_that_a_higher_layer_overrides_is_reported():
    rules = RuleSet([layer([]), layer(["home_phone pass"], "call")])
    assert "is not applied" in rules.for_source(PHONE).warnings[0]
    rules = RuleSet([layer(["home_phone pass"]), layer(["home_phone full"], "call")])
    assert not rules.for_source(PHONE).warnings


@pytest.mark.parametrize(
    ("actions", "mode"),
    [
        ((None, "pass"), "full"),
        (("pass", None), "pass"),
        (("pass", "mask"), "full"),
        (("mask", "drop"), "drop"),
        (("drop", "pass"), "drop"),
    ],
)
def test_the_strictest_unknown_column_action_wins(actions, mode):
    assert RuleSet([layer([], unknown=a) for a in actions]).for_source(PHONE).mode == mode


MODES = st.sampled_from(["token", "full", "partial", "hash", "null", "drop", "regex", "pass"])
MATCHES = st.sampled_from(["home_phone", "*", "customer.home_phone", "/phone/", "alias", "x"])
RULES = st.lists(st.tuples(MATCHES, MODES).map(" ".join), max_size=3)
ACTIONS = st.sampled_from([None, "mask", "drop", "pass"])


@given(RULES, ACTIONS, RULES, ACTIONS, st.booleans())
def test_neither_a_call_nor_an_alias_shows_more_than_the_connection(top, a, low, b, derived):
    alone = RuleSet([layer(top, unknown=a)]).for_source(PHONE)
    rules = RuleSet([layer(top, unknown=a), layer(low, "call", b)])
    mode = rules.decide(Column("alias", (PHONE,), derived)).mode
    assert alone.mode in ("pass", mode) or mode in ("full", "null", "drop")


def test_a_masking_rule_matches_an_output_name_and_pass_does_not():
    rules = RuleSet([layer(["grade pass", "phone token phone"])])
    assert rules.decide(Column("phone", (Source("t", "grade"),))).mode == "token"
    assert rules.decide(Column("grade", (Source("t", "secret"),))).mode == "full"


@pytest.mark.parametrize(
    ("sources", "mode", "needs"),
    [
        ("grade", "pass", ""),
        ("name grade", "token", "person"),
        ("name phone", "token", "person phone"),
        ("name memo", "full", ""),
        ("email", "full", ""),
        ("id", "full", ""),
        ("name rrn", "drop", ""),
    ],
)
def test_a_derived_value_is_masked_whole_as_its_strictest_source(sources, mode, needs):
    written = "grade pass,name token person,phone token phone,memo regex,email partial,id hash"
    rules = RuleSet([layer([*written.split(","), "rrn drop"])])
    decision = rules.decide(Column("x", tuple(Source("t", s) for s in sources.split()), True))
    assert (decision.mode, decision.needs) == (mode, set(needs.split()))


def test_where_the_table_is_unknown_a_qualified_rule_masks_and_does_not_pass():
    rules = RuleSet([layer(["customer.phone hash", "customer.grade pass"])])
    assert rules.for_source(Source(None, "phone")).mode == "hash"
    assert rules.for_source(Source(None, "grade")).mode == "full"


def test_on_missing_skips_warns_or_fails():
    def check(action):
        rule = Rule(match="cutomer.home_phone", mode="full", on_missing=action)
        return Layer("call", (rule,)).check_missing([PHONE])

    assert check("skip") == []
    assert "did you mean Customer.Home_Phone?" in check("warn")[0]
    with pytest.raises(PolicyError, match="matches no column"):
        check("fail")


def test_the_rules_of_many_dropped_tables_give_a_short_list_of_warnings():
    layer = Layer("call", tuple(Rule(match=f"t{n}.a", mode="pass") for n in range(1500)))
    warnings = layer.check_missing([Source("t0", "a")])
    assert warnings[10:] == [
        "call: 1,489 more rules match no column; garim policy check lists them"
    ]
