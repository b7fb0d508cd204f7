"""Equality, ranges, patterns and null tests: where tokens become bound parameters."""

from collections.abc import Sequence

from sqlglot import exp

from garim.sql import uses
from garim.sql.literals import PARAMETERS, parameter, parameter_slot, string_in
from garim.sql.refusals import NotUnderstood, only, unsupported
from garim.sql.scope import Scope
from garim.sql.values import Form, Value, computed, tested
from garim.sql.walk import Rows, Slot

RANGES: dict[type[exp.Expr], str] = {
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.Overlaps: "OVERLAPS",
}
PATTERNS: dict[type[exp.Expr], str] = {
    exp.Like: "LIKE",
    exp.ILike: "ILIKE",
    exp.Glob: "GLOB",
    exp.SimilarTo: "SIMILAR TO",
    exp.RegexpLike: "REGEXP",
    exp.RegexpILike: "~*",
    exp.ArrayContainsAll: "@>",
    exp.ArrayContainedBy: "<@",
    exp.ArrayOverlaps: "&&",
    exp.JSONBContainsTopKey: "?",
}
_IN = frozenset({"this", "expressions", "query"})
_BINARY = frozenset({"this", "expression", "negate"})
_SPELLS_IN = ("IN", "= ANY", "<> ALL")
_TIDY = ("lower", "upper")
_DATES = (exp.DType.DATE, exp.DType.TIMESTAMP, exp.DType.DATETIME)


def verdict(sql: str, operands: Sequence[Value], permitted: bool = True) -> Value:
    """A test's outcome. Brackets keep the database from grouping a protected operand otherwise."""
    value = tested(sql, operands) if permitted else computed(sql, operands)
    return value.spelled(f"({sql})") if value.guards else value


def bare(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Paren):
        node = node.this
    return node


def _given(node: exp.Expr, scope: Scope) -> Slot | None:
    """The slot for a string or a parameter, alone or in LOWER, UPPER or TRIM."""
    node = bare(node)
    if (text := string_in(node)) is not None:
        return Slot(text)
    if isinstance(node, PARAMETERS):
        return parameter_slot(node, scope)
    if (
        isinstance(node, exp.Anonymous)
        and node.name.lower() in _TIDY
        and len(node.expressions) == 1
    ):
        name, inner = node.name, node.expressions[0]
    elif isinstance(node, exp.Trim) and not node.expression and not node.args.get("position"):
        name, inner = "TRIM", node.this
    else:
        return None
    if (found := _given(inner, scope)) is None:
        return None
    before, after = found.wrap
    return found._replace(wrap=(f"{name}({before}", f"{after})"))


def _candidate(node: exp.Expr, column: Value, scope: Scope) -> tuple[Value, bool]:
    """What `column` is equated with, and whether that is a slot, which becomes a list."""
    if column.form < Form.PLAIN or scope.walk.inside:
        return scope.value(node), False
    walk, inner = scope.walk, bare(node)
    walk.note_personal(node)
    if isinstance(inner, exp.Cast) and inner.this.is_string and _casts_in_vain(inner):
        inner = inner.this
    if column.form <= Form.WHOLE and (given := _given(inner, scope)):
        slot = given._replace(guards=column.guards, tidied=column.form is Form.WHOLE)
        return Value(walk.slot(slot), constant=True, literal="slot"), True
    value = scope.value(node)
    if walk.engine == "mysql" and value.literal and not value.sql.startswith("'"):
        # MySQL would compare as numbers, so `rrn = 900101` would match on the first six digits.
        return value.spelled(f"CONCAT({value.sql})"), False
    return value, False


def _casts_in_vain(cast: exp.Cast) -> bool:
    """`DATE '1990-01-01'` is a literal. Sent without the cast, it cannot convert the column."""
    return cast.to.this in (*_DATES, *exp.DataType.TEXT_TYPES) and not cast.to.expressions


def compared(left: exp.Expr, right: exp.Expr, scope: Scope, symbol: str = "=") -> Value:
    """`left = right`, or the same with `<>` or a null-safe operator."""
    if isinstance(right, exp.Any | exp.All):
        return _quantified(left, right, scope, symbol)
    if isinstance(right, exp.Collate) and _given(right.this, scope):
        # The collation moves to the column, since IN takes it from there.
        left = exp.Collate(this=exp.Paren(this=left.copy()), expression=right.expression.copy())
        right = right.this
    if isinstance(left, exp.Tuple):
        return _rows_compared(left, right, scope, symbol)
    if swapped := not isinstance(left, exp.Column) and not left.find(exp.Column, exp.Select):
        left, right = right, left
    column = scope.value(left)
    other, listed = _candidate(right, column, scope)
    if column.literal and other.form >= Form.PLAIN:
        raise unsupported("comparing the alias of a literal with a protected column")
    permitted = uses.equality(scope.walk, column, other)
    if not listed:
        first, second = (other, column) if swapped else (column, other)
        return verdict(f"{first.sql} {symbol} {second.sql}", [column, other], permitted)
    found = f"{column.sql} IN ({other.sql})"
    if symbol in ("=", "<>") and string_in(bare(right)) == "" and not column.telling_null:
        # Tables spell a missing value both ways, so this passes as IS NULL does.
        return Value(f"({found})" if symbol == "=" else f"(NOT {found})")
    if symbol in ("=", "<>"):
        return verdict(found if symbol == "=" else f"NOT {found}", [column], permitted)
    same = symbol in ("IS", "<=>", "IS NOT DISTINCT FROM")
    return verdict(f"CASE WHEN {found} THEN 1 ELSE 0 END = {int(same)}", [column], permitted)


def equality(node: exp.Expr, scope: Scope) -> Value:
    symbol = "=" if isinstance(node, exp.EQ) else "<>"
    if isinstance(node, exp.NullSafeEQ):
        spellings = {"sqlite": "IS", "mysql": "<=>"}
        symbol = spellings.get(scope.walk.engine, "IS NOT DISTINCT FROM")
    elif isinstance(node, exp.NullSafeNEQ):
        symbol = "IS NOT" if scope.walk.engine == "sqlite" else "IS DISTINCT FROM"
    return compared(node.this, node.expression, scope, symbol)


def _rows_compared(left: exp.Expr, right: exp.Expr, scope: Scope, symbol: str) -> Value:
    if isinstance(right, exp.Subquery):
        return _against_query(left, right, scope, symbol)
    if not isinstance(right, exp.Tuple) or len(left.expressions) != len(right.expressions):
        raise unsupported("comparing rows of different shapes")
    pairs = zip(left.expressions, right.expressions, strict=True)
    tests = [compared(a, b, scope, symbol) for a, b in pairs]
    joint = " OR " if symbol in ("<>", "IS NOT", "IS DISTINCT FROM") else " AND "
    return computed(f"({joint.join(test.sql for test in tests)})", tests)


def _against_query(left: exp.Expr, query: exp.Expr, scope: Scope, symbol: str) -> Value:
    rows = scope.rows(query)
    if symbol in _SPELLS_IN and (found := _looked_up_in(left, rows, scope, symbol)):
        return found
    row = [
        scope.value(each) for each in (left.expressions if isinstance(left, exp.Tuple) else [left])
    ]
    if len(row) != len(rows.outputs):
        raise NotUnderstood("a subquery returns another number of columns than it is compared with")
    others = [output.value.read_as("") for output in rows.outputs]
    permitted = all([uses.equality(scope.walk, a, b) for a, b in zip(row, others, strict=True)])  # noqa: C419
    if any(a.literal and b.form >= Form.PLAIN for a, b in zip(row, others, strict=True)):
        scope.walk.note_personal(left)
        if scope.walk.engine == "mysql":
            row = [each.spelled(f"CONCAT({each.sql})") if each.literal else each for each in row]
    text = ", ".join(each.sql for each in row)
    text = f"({text})" if len(row) > 1 else text
    return verdict(f"{text} {symbol} ({rows.sql})", [*row, *others], permitted)


def _looked_up_in(left: exp.Expr, rows: Rows, scope: Scope, symbol: str) -> Value | None:
    """`'[token]' IN (SELECT protected ...)`, turned round: a token is a list of spellings."""
    walk, given, column = scope.walk, _given(left, scope), rows.outputs[0].value
    if given is None or (given.text is not None and not walk.setting.holds_token(given.text)):
        return None
    if walk.inside or len(rows.outputs) != 1 or column.form not in (Form.PLAIN, Form.WHOLE):
        return None
    alias = walk.new_name()
    cell = column.read_as(f"{alias}.{column.sql}")
    listed = _candidate(left, cell, scope)[0]
    # A NULL cell stays NULL, so that NOT IN keeps its meaning.
    test = f"CASE WHEN {cell.sql} IN ({listed.sql}) THEN 1 WHEN {cell.sql} IS NOT NULL THEN 0 END"
    return verdict(f"1 {symbol} (SELECT {test} FROM ({rows.sql}) {alias})", [cell])


def _quantified(left: exp.Expr, right: exp.Expr, scope: Scope, symbol: str) -> Value:
    quantifier, inner = right.key.upper(), bare(right.this)
    if isinstance(inner, exp.Query):
        return _against_query(left, inner, scope, f"{symbol} {quantifier}")
    column = scope.value(left)
    spells_in = f"{symbol} {quantifier}" in _SPELLS_IN
    if column.guards and spells_in and isinstance(inner, exp.Array):
        return _among(column, inner.expressions, scope, "IN" if symbol == "=" else "NOT IN")
    array = scope.value(inner)
    # A list in one literal is still a list of literals; a protected array is compared in parts.
    array = computed(array.sql, [array]) if array.guards else array
    permitted = uses.equality(scope.walk, column, array)
    return verdict(f"{column.sql} {symbol} {quantifier} ({array.sql})", [column, array], permitted)


def membership(node: exp.Expr, scope: Scope) -> Value:
    only(node, _IN)
    if query := node.args.get("query"):
        return _against_query(node.this, query, scope, "IN")
    listed = node.expressions
    if len(listed) == 1 and isinstance(listed[0], exp.Values):
        only(listed[0], frozenset({"expressions"}))
        rows = listed[0].expressions
        listed = [row.expressions[0] if len(row.expressions) == 1 else row for row in rows]
    if listed and (isinstance(node.this, exp.Tuple) or _given(node.this, scope)):
        tests = [compared(node.this, each, scope) for each in listed]
        return computed(f"({' OR '.join(test.sql for test in tests)})", tests)
    return _among(scope.value(node.this), listed, scope, "IN")


def _among(column: Value, nodes: Sequence[exp.Expr], scope: Scope, symbol: str) -> Value:
    others = [
        parameter(node, scope, in_list=True)
        if isinstance(node, PARAMETERS) and (column.form < Form.PLAIN or scope.walk.inside)
        else _candidate(node, column, scope)[0]
        for node in nodes
    ]
    permitted = True
    for other in others:
        permitted &= uses.equality(scope.walk, column, other)
        if column.literal and other.form >= Form.PLAIN:
            raise unsupported("a number on the left of IN with a protected column on its right")
    sql = f"{column.sql} {symbol} ({', '.join(other.sql for other in others)})"
    return verdict(sql, [column, *others], permitted)


def is_test(node: exp.Expr, scope: Scope) -> Value:
    only(node, _BINARY)
    walk, symbol = scope.walk, "IS NOT" if node.args.get("negate") else "IS"
    if isinstance(node.expression, exp.Boolean):
        value = scope.value(node.this)
        uses.condition(walk, value)
        return verdict(
            f"{value.sql} {symbol} {'TRUE' if node.expression.this else 'FALSE'}", [value]
        )
    if not isinstance(node.expression, exp.Null):
        raise unsupported("IS with anything but NULL, TRUE, FALSE or DISTINCT FROM")
    if isinstance(node.this, PARAMETERS):
        slot = walk.slot(parameter_slot(node.this, scope)._replace(null_test=True))
        return Value(f"{slot} {'=' if symbol == 'IS' else '<>'} 1", constant=True)
    value = scope.value(node.this)
    sql = f"{value.sql} {symbol} NULL"
    if value.guards and not value.telling_null:
        # A NULL cell comes back as NULL, so this tells nothing new.
        return Value(f"({sql})")
    return verdict(sql, [value], uses.null_test(walk, value))


def _operand(node: exp.Expr, scope: Scope) -> Value:
    if not isinstance(node, exp.Any | exp.All):
        return scope.value(node)
    inner = bare(node.this)
    if isinstance(inner, exp.Query):
        rows = scope.rows(inner)
        outputs = (output.value.read_as("") for output in rows.outputs)
        return computed(f"{node.key.upper()} ({rows.sql})", outputs)
    array = scope.value(inner)
    return computed(f"{node.key.upper()} ({array.sql})", [array])


def stepwise(node: exp.Expr, scope: Scope) -> Value:
    """A range or a pattern, with its ESCAPE if it has one."""
    walk, escape = scope.walk, []
    if isinstance(node, exp.Escape):
        escape, node = [scope.value(node.expression)], node.this
    if isinstance(node, exp.Between):
        nodes = [node.this, node.args["low"], node.args["high"]]
        symbols = ["BETWEEN SYMMETRIC" if node.args.get("symmetric") else "BETWEEN", "AND"]
    elif symbol := RANGES.get(type(node)) or PATTERNS.get(type(node)):
        only(node, _BINARY)
        symbol = "~" if symbol == "REGEXP" and walk.engine == "postgres" else symbol
        nodes = [node.this, node.expression]
        symbols = [f"NOT {symbol}" if node.args.get("negate") else symbol]
    else:
        raise unsupported("ESCAPE without LIKE")
    operands = [_operand(each, scope) for each in nodes] + escape
    if any(each.form >= Form.PLAIN for each in operands):
        walk.note_personal(node)
    if type(node) in PATTERNS:
        permitted = uses.stepwise(walk, operands, f"a pattern match ({symbols[0]})", "like")
    else:
        permitted = uses.stepwise(walk, operands, f"a range ({symbols[0]})", "range")
    rest = zip([*symbols, "ESCAPE"], operands[1:], strict=False)
    sql = operands[0].sql + "".join(f" {symbol} {operand.sql}" for symbol, operand in rest)
    return verdict(sql, operands, permitted)
