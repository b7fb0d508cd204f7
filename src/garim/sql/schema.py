"""What a database holds, as far as the analysis needs to know."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from garim.columns.rules import Source
from garim.columns.suggest.words import words_of
from garim.sql.dialects import Dialect


@dataclass(frozen=True, slots=True)
class Field:
    """A column. `reads` lists the columns that a generated column is computed from."""

    name: str
    type: str = ""
    reads: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Relation:
    """A table, or a view with its `definition` (empty where the account may not read it).

    `root` is the (schema, name) of the table that a partition belongs to.
    """

    schema: str
    name: str
    fields: tuple[Field, ...]
    definition: str | None = None
    root: tuple[str, str] | None = None

    def source(self, column: str) -> Source:
        """The name that rules know a column by. A partition goes by its root's."""
        schema, table = self.root or (self.schema, self.name)
        return Source(table, column, schema)

    def sql(self, dialect: Dialect) -> str:
        return f"{dialect.quote(self.schema)}.{dialect.quote(self.name)}"


class Schema:
    """Every relation that a query may name. `path` lists where a bare name is looked up."""

    def __init__(self, dialect: Dialect, relations: Iterable[Relation], path: Iterable[str]):
        self.dialect = dialect
        self.relations = tuple(relations)
        self.path = tuple(path)
        self._by_name: dict[str, list[Relation]] = {}
        self._by_label: dict[str, list[Relation]] = {}
        for relation in self.relations:
            for label in (relation.name, f"{relation.schema}.{relation.name}"):
                self._by_label.setdefault(label.casefold(), []).append(relation)
            self._by_name.setdefault(dialect.key(relation.name), []).append(relation)
        self.types = {field.type for each in self.relations for field in each.fields}
        self._names = {
            name.casefold()
            for each in self.relations
            for name in (each.schema, each.name, *(field.name for field in each.fields))
        }

    def knows(self, name: str) -> bool:
        """Whether any schema, relation or column has this name."""
        return name.casefold() in self._names

    @cached_property
    def words(self) -> set[str]:
        """What those names are made of."""
        return {word for name in self._names for word in words_of(name)}

    def find(self, name: str, schema: str | None = None, written: str = "") -> Relation | None:
        """Look up by `Dialect.key`. `written` decides between names that differ only in case."""
        key = self.dialect.key
        named = self._by_name.get(name, ())
        for place in (schema,) if schema else map(key, self.path):
            if found := [each for each in named if key(each.schema) == place]:
                return next((each for each in found if each.name == written), found[0])
        return None

    def label(self, relation: Relation) -> str:
        """The shortest name that reaches the relation."""
        bare = self.find(self.dialect.key(relation.name), None, relation.name) is relation
        return relation.name if bare else f"{relation.schema}.{relation.name}"

    def called(self, label: str) -> list[Relation]:
        """The relations that a policy means by `table` or `schema.table`, in any case."""
        return self._by_label.get(label.casefold(), [])
