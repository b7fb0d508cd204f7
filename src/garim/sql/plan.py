"""The analysis as a whole: text in; a statement and the origin of each output, out."""

from dataclasses import dataclass

from garim.columns.rules import Column, Source
from garim.sql import expressions, queries
from garim.sql.parsing import parse
from garim.sql.redaction import redacted
from garim.sql.refusals import NotUnderstood
from garim.sql.schema import Relation
from garim.sql.scope import Readers, Scope
from garim.sql.values import Form
from garim.sql.walk import MARK, Output, Setting, Slot, Walk

_READERS = Readers(expressions.read, queries.read)


@dataclass(frozen=True, slots=True)
class Plan:
    """What to run, and how to mask what comes back.

    The statement is `pieces` in order: SQL, with a slot between each two pieces. At the positions
    in `telling_nulls`, a NULL has to be masked like any other value. The plan holds only while
    the database still defines `relations` as they stand here.
    """

    pieces: tuple[str | Slot, ...]
    columns: tuple[Column, ...]
    telling_nulls: tuple[int, ...]
    relations: tuple[Relation, ...]
    read: frozenset[Source]
    redacted: str
    personal_parameters: frozenset[str]


def analyse(text: str, setting: Setting) -> Plan:
    """Raise `QueryRefused` unless the whole query is understood and permitted."""
    parsed = parse(text, setting.schema.dialect)
    walk = Walk(setting, parsed)
    try:
        rows = Scope(walk, _READERS).rows(parsed.tree)
    except RecursionError:
        problem = "the query is nested too deeply"
    except AttributeError, IndexError, KeyError, TypeError, ValueError:
        # The parser accepts some malformed text, and leaves a hole in the tree.
        problem = "syntax error: a clause or a call is incomplete"
    else:
        slots = list(walk.slots)
        pieces = rows.sql.split(MARK)
        return Plan(
            tuple(slots[int(piece)] if odd % 2 else piece for odd, piece in enumerate(pieces)),
            tuple(map(_column, rows.outputs)),
            tuple(i for i, each in enumerate(rows.outputs) if each.value.telling_null),
            tuple(walk.relations.values()),
            frozenset(walk.read),
            redacted(parsed.text, parsed.tokens, setting.schema, walk.personal),
            frozenset(each for each in walk.personal if isinstance(each, str)),
        )
    raise NotUnderstood(problem)


def _column(output: Output) -> Column:
    value = output.value
    # Under one rule a value has one token, which would show where two kinds of column agree.
    alike = len({(guard.mode, guard.kind) for guard in value.guards}) <= 1
    derived = value.form is not Form.OPEN and not (value.form is Form.PLAIN and alike)
    ordered = sorted(value.sources, key=lambda each: (each.schema or "", each.table, each.column))
    return Column(output.name, tuple(ordered), derived)
