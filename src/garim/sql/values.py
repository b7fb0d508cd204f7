"""What the analysis knows about an expression, and how that knowledge combines."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from garim.columns.rules import Source


class Protection(NamedTuple):
    """How the policy treats one column. `ruled`: a rule matched. `named`: by table and column."""

    source: Source
    mode: str
    kind: str | None = None
    allow: frozenset[str] = frozenset()
    coarse: frozenset[str] = frozenset()
    ruled: bool = True
    named: bool = False


class Form(IntEnum):
    """How much of a protected column a value is. A later form may be used in fewer places."""

    OPEN = 0
    """No protected column flows into it."""
    TESTED = 1
    """Decided by permitted tests alone, as `name = 'x'` is. Usable anywhere, yet masked."""
    PLAIN = 2
    """A protected cell as it is stored."""
    WHOLE = 3
    """Protected cells trimmed, case-folded or joined."""
    AMONG = 4
    """A whole value in some rows and the caller's literal in others."""
    PART = 5
    """Any other derivation."""


STEERED = 9
"""The `steps` of a value that the caller has reshaped at will."""


class Value(NamedTuple):
    """An expression as it will be sent, and where its content comes from."""

    sql: str
    sources: frozenset[Source] = frozenset()
    guards: frozenset[Protection] = frozenset()
    """The protected ones among the sources."""
    form: Form = Form.OPEN
    constant: bool = False
    """It reads no row."""
    literal: str | None = None
    """The text of a literal written in place. NULL counts as an empty one."""
    steps: int = 0
    """How far the caller has moved a protected value towards a threshold of their choosing."""
    telling_null: bool = False
    """Whether it is NULL depends on what a protected value holds."""
    countable: bool = False
    """A container whose size and keys do not depend on what a protected value holds."""

    def spelled(self, sql: str) -> Value:
        return Value(sql, *self[1:])

    def read_as(self, sql: str) -> Value:
        """The value as a column of a relation, where it no longer counts as a literal."""
        return Value(sql, self.sources, self.guards, self.form, False, None, *self[6:])


def is_separator(value: Value) -> bool:
    """A literal with no letter or digit, which cannot be a guess at a value."""
    return value.literal is not None and not any(char.isalnum() for char in value.literal)


def computed(sql: str, parts: Iterable[Value], steps: int = STEERED, strict: bool = False) -> Value:
    """Any function of `parts`. A `strict` one is NULL only when one of its parts is."""
    sources: frozenset[Source] = frozenset()
    guards: frozenset[Protection] = frozenset()
    form, constant, telling, moved = Form.OPEN, True, not strict, 0
    for part in parts:
        constant = constant and part.constant
        if part.sources:
            sources |= part.sources
        if part.guards:
            guards |= part.guards
            form = max(form, part.form)
            telling = telling or part.telling_null
            moved = max(moved, part.steps)
    if not guards:
        return Value(sql, sources, constant=constant)
    form = Form.TESTED if form is Form.TESTED else Form.PART
    return Value(sql, sources, guards, form, steps=moved + steps, telling_null=telling)


def tested(sql: str, parts: Iterable[Value]) -> Value:
    """The outcome of a test that the rules permit."""
    value = computed(sql, parts)
    return value._replace(form=Form.TESTED) if value.guards else value


def kept_whole(sql: str, parts: Sequence[Value]) -> Value:
    """`parts` tidied or joined. It stays whole while nothing but separators is added."""
    value = computed(sql, parts, 0, strict=True)
    if value.form is not Form.PART:
        return value
    if all(part.form in (Form.PLAIN, Form.WHOLE) or is_separator(part) for part in parts):
        return value._replace(form=Form.WHOLE, steps=value.steps + STEERED * (len(parts) > 1))
    return value._replace(steps=value.steps + STEERED * (len(parts) > 1))


def either(sql: str, choices: Sequence[Value], tests: Sequence[Value] = ()) -> Value:
    """One of `choices` in each row, picked by permitted `tests`."""
    value = computed(sql, choices, 0, strict=True)
    if value.form is not Form.PART:
        return computed(sql, [*choices, *tests])
    if any(test.form is Form.PART for test in tests):
        return computed(sql, [*choices, *tests])
    form = max(map(_form_among_protected, choices))
    foreign = any(
        c.form < Form.PLAIN and (c.literal is None or len(c.literal) > 4) for c in choices
    )
    return value._replace(form=form, steps=value.steps + STEERED * foreign)


def _form_among_protected(choice: Value) -> Form:
    if choice.form >= Form.PLAIN:
        return choice.form
    if choice.literal is None:
        return Form.PART
    if not choice.literal:
        return Form.PLAIN
    return Form.WHOLE if is_separator(choice) else Form.AMONG
