"""The editor for one connection's, template's or step's column rules."""

from dataclasses import replace
from functools import partial
from typing import Any, get_args

from starlette.datastructures import ImmutableMultiDict
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response

from garim.columns.rules import Layer
from garim.errors import PolicyError
from garim.gate.administration.layers import Place, Survey, lost_patterns, places
from garim.gate.administration.preview import Sandbox
from garim.gate.administration.rulebook import Change, version
from garim.policy.parse import parse_rules
from garim.policy.rules import Coarse, Mode, Rule, UnknownColumnAction, Use
from garim.server.console.markup import marked
from garim.server.console.rules.frame import address, kinds_offered, render, saved
from garim.server.console.visit import Visit

_KEYS = ("connection", "template", "playbook", "step")
_MASKING = tuple(mode for mode in get_args(Mode) if mode != "pass")
_FIELDS = {
    "kind": ("token", "full", "partial", "hash", "null", "drop"),
    "keep_head": ("partial",),
    "keep_tail": ("partial",),
    "patterns": ("regex",),
    "on_missing": get_args(Mode),
    "allow": _MASKING,
    "coarse": _MASKING,
}
"""The modes in which each field counts. The form hides it in the others."""
_LISTS = ("patterns", "allow", "coarse")


def show(visit: Visit) -> Response:
    place, query = _place(visit), visit.request.query_params
    index = _index(visit, place)
    if index is not None:
        return _page(visit, place, place.layer.rules[index].model_dump(exclude_defaults=True))
    return _page(visit, place, _written(query))


def save(visit: Visit) -> Response:
    place, intent = _place(visit), visit.field("intent")
    draft = _written(visit.form)

    def changes() -> list[Change]:
        change = partial(Change, place.location, visit.field("version"))
        if intent == "unknown":
            return [
                change((*place.location, "unknown_column_action"), visit.field("action") or None)
            ]
        number = visit.request.query_params.get("rule", "")
        index = int(number) if number.isdecimal() else len(place.layer.rules)
        if intent != "delete":
            parse_rules([draft], visit.gate.policy)
        return [change((*place.location, "rules", index), None if intent == "delete" else draft)]

    back = address(place, table=_table(visit))
    return saved(visit, changes, back, partial(_page, visit, place, draft))


def preview(visit: Visit) -> Response:
    place = _place(visit)
    survey = Survey.of(visit.caller, place, fresh=False)
    return HTMLResponse(
        visit.html("rules_preview.html", **_tried(visit, survey, _written(visit.form)))
    )


def _page(
    visit: Visit, place: Place, draft: dict[str, Any], status: int = 200, **outcome: object
) -> Response:
    policy, survey = visit.gate.policy, Survey.of(visit.caller, place)
    tried = _tried(visit, survey, draft)
    return render(
        visit,
        "rules_columns.html",
        status,
        place=place,
        index=_index(visit, place, strict=False),
        draft=draft,
        # A form that is out of date stays so, or sending it again would overwrite another rule.
        version=visit.field("version") or version(policy, place.location),
        unmatched=survey.unmatched(place.layer),
        lost=partial(lost_patterns, policy=policy),
        hints=survey.hints(tried["table"], policy),
        fields=_FIELDS,
        choices={
            "mode": get_args(Mode),
            "kind": kinds_offered(policy),
            "allow": get_args(Use),
            "coarse": get_args(Coarse),
            "unknown": get_args(UnknownColumnAction),
        },
        **tried,
        **outcome,
    )


def _tried(visit: Visit, survey: Survey, draft: dict[str, Any]) -> dict[str, Any]:
    """Return what the preview shows, with the rule that is being written in its place."""
    policy, place = visit.gate.policy, survey.place
    layer, rule, flaw = place.layer, None, None
    if draft["match"]:
        try:
            [rule] = parse_rules([draft], policy)
            layer = _with(layer, _index(visit, place, strict=False), rule)
        except PolicyError as error:
            flaw = str(error).replace("rules[0].", "").replace("rules[0]: ", "")
    table = survey.table_for(rule, _table(visit))
    fields = [] if table is None else survey.fields(table)
    sandbox = visit.gate.resource(Sandbox, Sandbox)
    tried = sandbox.tried(policy, [*place.above, layer], fields, visit.language)
    return {
        "survey": survey,
        "marked": partial(marked, visit.gate.screens.syntax),
        "table": table,
        "rule": rule,
        "flaw": flaw,
        "matches_nothing": rule and survey.unmatched(replace(layer, rules=(rule,))),
        "tried": sorted(tried, key=lambda each: rule is None or each.decision.rule != rule),
    }


def _with(layer: Layer, index: int | None, rule: Rule) -> Layer:
    at = len(layer.rules) if index is None else index
    return replace(layer, rules=(*layer.rules[:at], rule, *layer.rules[at + 1 :]))


def _written(form: ImmutableMultiDict[str, Any]) -> dict[str, Any]:
    """Return the rule that a form describes, as it is to stand in the file."""
    mode = str(form.get("mode") or "token")
    rule: dict[str, Any] = {"match": str(form.get("match", "")).strip(), "mode": mode}
    for name, modes in _FIELDS.items():
        values = [text for each in form.getlist(name) if (text := str(each).strip())]
        if mode in modes and values and values != [Rule.model_fields[name].default]:
            number = name.startswith("keep_") and values[0].isdecimal() and len(values[0]) < 10
            rule[name] = values if name in _LISTS else int(values[0]) if number else values[0]
    return rule


def _place(visit: Visit) -> Place:
    query = visit.request.query_params
    key = {name: query[name] for name in _KEYS if name in query}
    place = next((each for each in places(visit.gate.policy) if each.key == key), None)
    if place is None:
        raise HTTPException(404)
    return place


def _index(visit: Visit, place: Place, strict: bool = True) -> int | None:
    """Return which rule is being edited. None means a new one."""
    number = visit.request.query_params.get("rule")
    if number and number in map(str, range(len(place.layer.rules))):
        return int(number)
    if strict and number is not None:
        raise HTTPException(404)
    return None


def _table(visit: Visit) -> str | None:
    return visit.field("table") or visit.request.query_params.get("table") or None
