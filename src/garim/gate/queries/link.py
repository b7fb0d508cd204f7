"""What a gate keeps for each connection: the pool, the schema, and the plans made from it."""

import threading
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from garim.columns.matching import folded
from garim.columns.rules import Layer, RuleSet, Source
from garim.errors import PolicyError, QueryRefused
from garim.gate.screens import Screens
from garim.policy.fields import did_you_mean
from garim.policy.rules import Rule
from garim.sources.databases.database import Database
from garim.sources.databases.spellings import Spellings
from garim.sql.plan import Plan, analyse
from garim.sql.schema import Field, Relation, Schema
from garim.sql.values import Protection
from garim.sql.walk import Setting
from garim.tokens.hashes import HASH_PATTERN

_PLANS = 512


class Link:
    """One connection under one version of the policy."""

    def __init__(self, name: str, screens: Screens) -> None:
        self.name = name
        self.screens = screens
        self.connection = screens.policy.connections[name]
        self.layer = Layer.of(f"connection:{name}", self.connection)
        self.catalogue = {folded(key): text for key, text in self.connection.catalogue.items()}
        self.database = Database(self.connection.url, self.connection.password_file)
        self.spellings = Spellings(
            self.database, self.connection.timeout_seconds, self.connection.spellings == "any"
        )
        self._snapshot: Snapshot | None = None

    def snapshot(self) -> Snapshot:
        """The schema as last read. Whoever relies on it checks that it still holds."""
        return self._snapshot or self.reread()

    @property
    def known(self) -> Schema:
        """The schema as last read, which is empty at first. The database is not asked."""
        return self._snapshot.schema if self._snapshot else Schema(self.database.dialect, (), ())

    def defining(self, table: str) -> Snapshot:
        """A snapshot that is current as to what `table` names. It spares reading the others."""
        snapshot = self.snapshot()
        if relations := tuple(snapshot.schema.called(table)):
            with self.database.reading(self.connection.timeout_seconds) as reader:
                if reader.still_defines(relations):
                    return snapshot
        return self.reread()

    def reread(self) -> Snapshot:
        schema, old = self.database.schema(self.connection.timeout_seconds), self._snapshot
        if old is None or (old.schema.relations, old.schema.path) != (
            schema.relations,
            schema.path,
        ):
            old = self._snapshot = Snapshot(self, schema)
        return old


class Links:
    """A gate's links. A change of policy replaces them."""

    def __init__(self) -> None:
        self._links: dict[str, Link] = {}
        self._lock = threading.Lock()

    def get(self, name: str, screens: Screens) -> Link:
        with self._lock:
            link = self._links.get(name)
            if link is None or link.screens is not screens:
                if link is not None:
                    link.database.close()
                link = self._links[name] = Link(name, screens)
            return link

    def close(self) -> None:
        for link in self._links.values():
            link.database.close()


class Snapshot:
    """A schema, and all that is worked out from it."""

    def __init__(self, link: Link, schema: Schema) -> None:
        self.link = link
        self.schema = schema
        self.rules = lru_cache(64)(self._rules)
        self.setting = lru_cache(64)(self._setting)
        self.plan = lru_cache(_PLANS)(self._plan)

    @cached_property
    def places(self) -> dict[Source, tuple[Relation, Field]]:
        """Every column that a rule could name. A partition gives way to its root."""
        relations = sorted(self.schema.relations, key=lambda relation: relation.root is None)
        return {r.source(field.name): (r, field) for r in relations for field in r.fields}

    @cached_property
    def warnings(self) -> list[str]:
        """`on_missing` for the connection's rules. It raises for one that says `fail`."""
        return self.link.layer.check_missing(self.places)

    @cached_property
    def row_scope(self) -> dict[tuple[str, str], str]:
        limits: dict[tuple[str, str], list[str]] = {}
        for table, condition in self.link.connection.row_scope.items():
            if not (relations := self.schema.called(table)):
                mend = did_you_mean(table, [each.name for each in self.schema.relations])
                raise PolicyError(
                    f'{self.link.layer.origin}: row_scope names no table "{table}"{mend}'
                )
            for relation in relations:
                limits.setdefault((relation.schema, relation.name), []).append(f"({condition}\n)")
        return {place: " AND ".join(conditions) for place, conditions in limits.items()}

    def _rules(self, lower: tuple[Layer, ...]) -> RuleSet:
        return RuleSet([self.link.layer, *lower], self.link.screens.policy.regexes)

    def _setting(self, lower: tuple[Layer, ...] | None, scoped: bool) -> Setting:
        """With no layers at all, nothing is protected: that is for an administrator's own query."""
        protect: Callable[[Source], Protection] = _unprotected
        if lower is not None:
            protect = _protection_under(self.rules(lower))
        functions = frozenset(self.link.connection.functions)
        limits = self.row_scope if scoped else {}
        return Setting(self.schema, protect, self.holds_token, limits, functions)

    def _plan(self, sql: str, lower: tuple[Layer, ...] | None, scoped: bool) -> Plan:
        return analyse(sql, self.setting(lower, scoped))

    def holds_token(self, text: str) -> bool:
        return bool(self.link.screens.syntax.find(text) or HASH_PATTERN.search(text))

    def governed(self) -> Iterator[Relation]:
        """The relations whose columns need rules: tables, and views that cannot be followed."""
        for relation in self.schema.relations:
            if relation.root is None and (relation.definition is None or self._is_opaque(relation)):
                yield relation

    def _is_opaque(self, view: Relation) -> bool:
        try:
            plan = analyse(
                f"SELECT * FROM {view.sql(self.schema.dialect)}", self.setting(None, False)
            )
        except QueryRefused:
            return True
        return view.source(view.fields[0].name) in plan.columns[0].sources


def _unprotected(source: Source) -> Protection:
    return Protection(source, "pass", named=True)


def _protection_under(rules: RuleSet) -> Callable[[Source], Protection]:
    def protect(source: Source) -> Protection:
        decision = rules.for_source(source)
        rule = decision.rule
        if rule is None:
            return Protection(source, decision.mode, ruled=False)
        # An opt-in loosens, so it counts only where the layers above would have shown the column.
        above = [layer.origin for layer in rules.layers].index(decision.origin)
        shown = not above or RuleSet(rules.layers[:above]).for_source(source).mode == "pass"
        allow, coarse = (rule.allow, rule.coarse) if shown else ((), ())
        named = _names(rule, source)
        return Protection(
            source, decision.mode, decision.kind, frozenset(allow), frozenset(coarse), True, named
        )

    return protect


def _names(rule: Rule, source: Source) -> bool:
    return folded(rule.match) in (folded(str(source)), folded(f"{source.schema}.{source}"))
