"""Where a protected value may stand, outside the select list.

Which rows come back, and in what order, is never masked. So whatever decides that may depend on
equality and order among whole protected values, and on nothing finer.
"""

from collections.abc import Sequence

from garim.sql.refusals import RevealingUse
from garim.sql.values import Form, Value
from garim.sql.walk import Walk

NEAR = 2
"""The small sums after which a value is still too near to itself to have been aimed."""

_ALLOWED = (
    "A protected column may be selected, counted, grouped, ordered, tested for NULL, or compared "
    "whole (trimmed or case-folded too) using =, <> or IN with a literal, a token or another "
    "protected column"
)


def opted_in(value: Value, option: str) -> bool:
    return all(option in guard.allow or "part" in guard.allow for guard in value.guards)


def permit(walk: Walk, value: Value, what: str, option: str = "part") -> bool:
    """Whether the rules opt in to a revealing use. If not, only an administrator's text goes on."""
    if opted_in(value, option):
        return True
    if walk.inside:
        return False
    names = ", ".join(sorted({f"{g.source.table}.{g.source.column}" for g in value.guards}))
    message = f"{what} would reveal protected data step by step ({names}). {_ALLOWED}."
    if coarse := sorted(frozenset.intersection(*(guard.coarse for guard in value.guards))):
        message += f" These derivations of it may be used freely: {', '.join(coarse)}."
    raise RevealingUse(f"{message} An administrator can add `allow: [{option}]` to its rule.")


def condition(walk: Walk, value: Value, what: str = "filtering by") -> None:
    if value.form > Form.TESTED:
        permit(walk, value, f"{what} a value computed from a column")


def grouping(walk: Walk, value: Value, what: str = "grouping by") -> None:
    if value.form is Form.PART:
        permit(walk, value, f"{what} a part of a column, or a mix of it with other values,")


def ordering(walk: Walk, value: Value) -> None:
    if value.form is Form.AMONG:
        permit(walk, value, "ordering a column among literals", "range")
    grouping(walk, value, "ordering by")


def null_test(walk: Walk, value: Value) -> bool:
    if value.telling_null and value.form is Form.PART:
        return permit(walk, value, "testing a value computed from a column for NULL")
    return True


def equality(walk: Walk, left: Value, right: Value) -> bool:
    permitted = True
    for value, other in ((left, right), (right, left)):
        if value.form is Form.PART:
            permitted &= permit(walk, value, "comparing a part of a column")
        elif value.form is Form.AMONG and other.form >= Form.PLAIN:
            permitted &= permit(walk, value, "equating a column with a mix of values and literals")
        elif value.form >= Form.PLAIN and other.form < Form.PLAIN and other.literal is None:
            what = "equating a column with an unprotected column or a computed value"
            permitted &= permit(walk, value, what, "range" if other.constant else "part")
    return permitted


def stepwise(walk: Walk, operands: Sequence[Value], what: str, option: str) -> bool:
    """A pattern match or a range. An opt-in covers the whole column against constants."""
    listed = any(each.form < Form.PLAIN and not each.constant for each in operands)
    permitted = True
    for value in operands:
        if value.form >= Form.PLAIN:
            finer = listed or value.form is Form.PART
            permitted &= permit(walk, value, what, "part" if finer else option)
    return permitted


def fallible(walk: Walk, value: Value, what: str, steps: int = 0) -> None:
    """An operation that can fail tells whether it did: `1 / (digit - 7)` asks about one digit."""
    if value.form >= Form.PLAIN and value.steps > steps:
        permit(walk, value, f"{what}, which fails for some values and not others,")


def beside_others(
    walk: Walk, arguments: Sequence[Value], what: str, only_if_null: bool = False
) -> None:
    """MySQL skips a call's other arguments once one settles the result, as a NULL does.

    So only literals, which cannot fail, may stand beside a reshaped value.
    """
    if walk.engine != "mysql" or sum(each.literal is None for each in arguments) < 2:
        return
    for value in arguments:
        settles = value.telling_null and value.steps > NEAR if only_if_null else value.steps > 0
        if value.form is Form.PART and settles:
            permit(walk, value, f"{what} reshaped, beside anything but literals,")
