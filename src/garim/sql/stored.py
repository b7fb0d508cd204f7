"""Tables and views: the origin of every value, and the place where row scope is applied."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from garim.errors import PolicyError, QueryRefused
from garim.sql.parsing import parse, tokenize
from garim.sql.refusals import NotUnderstood, UnknownName, UnlistedFunction
from garim.sql.schema import Field, Relation
from garim.sql.scope import Range, Scope
from garim.sql.values import Form, Value, computed
from garim.sql.walk import Output, Rows, Walk

# A limit keeps the planner from running the caller's conditions on rows outside the scope,
# where an error would tell what those rows hold.
_FENCES = {
    "sqlite": "LIMIT -1 OFFSET 0",
    "postgres": "OFFSET 0",
    "mysql": "LIMIT 18446744073709551615",
    "tsql": "ORDER BY (SELECT NULL) OFFSET 0 ROWS FETCH NEXT 9223372036854775807 ROWS ONLY",
    "oracle": "AND ROWNUM > 0",
}


def stored(relation: Relation, scope: Scope) -> Rows:
    """What to write in FROM for a relation, and its columns."""
    walk = scope.walk
    walk.relations[relation.schema, relation.name] = relation
    if relation.definition is None:
        rows = Rows(relation.sql(walk.dialect), _table_outputs(relation, walk))
    else:
        rows = _view(relation, scope)
    limits = walk.setting.row_scope
    condition = limits.get((relation.schema, relation.name)) or limits.get(
        relation.root or ("", "")
    )
    if condition is None or (walk.in_row_scope and relation is walk.inside[-1]):
        return rows
    return _limited(relation, rows, condition, scope)


def _table_outputs(relation: Relation, walk: Walk) -> list[Output]:
    known, place = walk.setting.stored, (relation.schema, relation.name)
    if place not in known:
        known[place] = [
            _output(each, _cell(relation, each, walk), walk) for each in relation.fields
        ]
    return known[place]


def _output(field: Field, value: Value, walk: Walk) -> Output:
    return Output(field.name, walk.dialect.key(field.name), value)


def _cell(relation: Relation, field: Field, walk: Walk) -> Value:
    source = relation.source(field.name)
    protection, sql = walk.setting.protect(source), walk.dialect.quote(field.name)
    if protection.mode != "pass":
        return Value(sql, frozenset({source}), frozenset({protection}), Form.PLAIN)
    own = Value(sql, frozenset({source}))
    if not field.reads or protection.named:
        return own
    inputs = [each for each in relation.fields if each.name in field.reads and each is not field]
    # A generated column may read another; the one in hand is left out so that a cycle ends.
    rest = replace(relation, fields=tuple(each for each in relation.fields if each is not field))
    return computed(sql, [own, *(_cell(rest, each, walk) for each in inputs)])


@contextmanager
def _expanding(relation: Relation, scope: Scope, row_scope: bool) -> Iterator[Scope]:
    """A scope in which none of the caller's names is visible."""
    walk = scope.walk
    if walk.inside.count(relation) > 1:
        raise PolicyError(f"the row scope of {relation.name} depends on itself")
    before, walk.in_row_scope = walk.in_row_scope, row_scope
    walk.inside.append(relation)
    try:
        yield Scope(walk, scope.readers)
    finally:
        walk.inside.pop()
        walk.in_row_scope = before


def _view(view: Relation, scope: Scope) -> Rows:
    """Rules follow a column through a view. One over limited tables is written out in full."""
    walk, scoped = scope.walk, scope.walk.scoped
    try:
        with _expanding(view, scope, row_scope=False) as inner:
            body = inner.rows(parse(_body(view, walk), walk.dialect).tree)
    except NotUnderstood, UnknownName, UnlistedFunction:
        body = None
    if body is None or len(body.outputs) != len(view.fields):
        return _opaque(view, walk)
    outputs = []
    for field, output in zip(view.fields, body.outputs, strict=True):
        value = output.value.read_as(walk.dialect.quote(field.name))
        own = walk.setting.protect(view.source(field.name))
        if own.ruled and own.mode != "pass":
            value = value._replace(
                sources=value.sources | {own.source},
                guards=value.guards | {own},
                form=value.form if value.form >= Form.PLAIN else Form.PLAIN,
            )
        outputs.append(_output(field, value, walk))
    if walk.scoped == scoped:
        return Rows(view.sql(walk.dialect), outputs)
    pairs = zip(body.outputs, outputs, strict=True)
    items = ", ".join(f"{inner.value.sql} AS {outer.value.sql}" for inner, outer in pairs)
    return Rows(f"(SELECT {items} FROM ({body.sql}) {walk.new_name()})", outputs)


def _body(view: Relation, walk: Walk) -> str:
    """SQLite and SQL Server keep the whole CREATE VIEW statement."""
    text = view.definition or ""
    tokens = tokenize(text, walk.dialect)
    if not tokens:
        raise NotUnderstood("no definition")
    if tokens[0].token_type is TokenType.CREATE:
        return next((text[t.end + 1 :] for t in tokens if t.token_type is TokenType.ALIAS), text)
    return text


def _opaque(view: Relation, walk: Walk) -> Rows:
    """A view that cannot be followed might hold anything, so only a rule that names it counts."""
    limits = walk.setting.row_scope
    cause = f"the definition of view {view.name} cannot be read or followed"
    if limits and (view.schema, view.name) not in limits:
        raise NotUnderstood(f"{cause}, and it has no row scope of its own; query its tables")
    for field in view.fields:
        protection = walk.setting.protect(view.source(field.name))
        if protection.mode == "pass" and not protection.named:
            raise NotUnderstood(
                f"{cause}, and no rule names {view.name}.{field.name}; query its tables"
            )
    return Rows(view.sql(walk.dialect), _table_outputs(view, walk))


def _limited(relation: Relation, rows: Rows, condition: str, scope: Scope) -> Rows:
    walk, alias = scope.walk, scope.walk.new_name()
    walk.scoped += 1
    read = set(walk.read)
    try:
        with _expanding(relation, scope, row_scope=True) as inner:
            inner.columns = qualified(rows.outputs, alias)
            inner.ranges = [Range(walk.dialect.key(relation.name), alias, inner.columns)]
            tree = parse(f"SELECT ({condition}\n)", walk.dialect).tree
            if [part for part, value in tree.args.items() if value] != ["expressions"]:
                raise NotUnderstood("it is not a single condition")
            test = inner.value(exp.Paren(this=tree.expressions[0]))
    except QueryRefused as refusal:
        raise PolicyError(f"the row scope of {relation.name} is not valid: {refusal}") from None
    walk.read = read
    select = f"SELECT * FROM {rows.sql} {alias} WHERE {test.sql} {_FENCES[walk.engine]}"
    return Rows(f"({select})", rows.outputs)


def qualified(outputs: list[Output], alias: str) -> list[Output]:
    return [
        Output(name, key, value.read_as(f"{alias}.{value.sql}")) for name, key, value in outputs
    ]
