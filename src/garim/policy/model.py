"""The whole policy."""

from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from garim.kinds import BUILT_IN, HASH, Kind
from garim.policy.connections import Connection
from garim.policy.console import Assistant, ConsoleSettings
from garim.policy.fields import (
    ConnectionName,
    DatabaseUrl,
    PolicyPath,
    RoleName,
    Section,
    compile_regex,
    one_of,
)
from garim.policy.files import FileSettings
from garim.policy.models import Model, ProxySettings
from garim.policy.playbooks import Playbook
from garim.policy.rules import Rule
from garim.policy.server import ServerSettings
from garim.policy.tools import ApprovalSettings, Connector, ToolRule


class Role(Section):
    """Which kinds a role may see restored. `all` leaves out the restricted kinds."""

    reveal: tuple[Annotated[str, one_of("kinds", "all")], ...] = ()
    admin: bool = False

    @field_validator("reveal", mode="before")
    @classmethod
    def _one_word(cls, reveal: object) -> object:
        return (reveal,) if isinstance(reveal, str) else reveal


class User(Section):
    """A person. `attributes` feed a connection's row scope."""

    roles: tuple[RoleName, ...] = ()
    name: str | None = None
    attributes: dict[str, str | int | tuple[str | int, ...]] = Field(default_factory=dict)

    @field_validator("attributes", mode="before")
    @classmethod
    def _as_written(cls, attributes: object) -> object:
        """`1.10` would become `1.1`, and so give the rows of another branch."""
        for name, value in attributes.items() if isinstance(attributes, dict) else ():
            values = value if isinstance(value, list) else [value]
            if any(isinstance(each, float | date) for each in values):
                raise ValueError(f"{name} is neither text nor a whole number; put it in quotes")
        return attributes


class Pattern(Section):
    """A kind of the organisation's own, found by a regex."""

    regex: str
    label: str | None = None
    enabled: bool = True

    @field_validator("regex")
    @classmethod
    def _finds_something(cls, regex: str) -> str:
        if compile_regex(regex).fullmatch(""):
            raise ValueError("the regex matches empty text; make it require a character")
        if any(char in regex for char in "\b\f\v"):
            raise ValueError("the regex holds a control character; write it in single quotes")
        return regex

    @field_validator("label")
    @classmethod
    def _fits_a_token(cls, label: str | None) -> str | None:
        if label is not None and not _is_label(label):
            raise ValueError(f"a label has {_LABEL_FORM}")
        return label


_LABEL_FORM = "up to 30 letters, digits and underscores, and starts with a letter"


def _is_label(label: str) -> bool:
    return len(label) <= 30 and label[:1].isalpha() and label.isidentifier()


def _new_kind(name: str) -> str:
    if name in BUILT_IN or name in (HASH, "all"):
        raise ValueError(f'"{name}" is built in; give the pattern another name')
    if not _is_label(name):
        raise ValueError(f"a pattern's name has {_LABEL_FORM}")
    return name


def _kind_of(name: str, pattern: Pattern) -> Kind:
    return Kind(name, pattern.label or name.upper(), name.upper())


class Dictionary(Section):
    """Customers' names, from a file with one name a line or from a query."""

    file: PolicyPath | None = None
    connection: ConnectionName | None = None
    query: str | None = None
    refresh_seconds: float = Field(300, ge=0)
    """How long a query's names are used. A file is read again whenever it changes."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        queried = [self.connection is not None, self.query is not None]
        if any(queried) if self.file else not all(queried):
            raise ValueError("give either file, or both connection and query")
        return self


class Retention(Section):
    """How long things are kept."""

    vault_days: int = Field(30, ge=1)
    audit_days: int = Field(730, ge=1)


class Policy(Section):
    """Everything in `garim.yaml`. Every key is optional."""

    language: Literal["ko", "en"] = "ko"
    store: DatabaseUrl = Field("sqlite:///.garim/store.db", validate_default=True, repr=False)
    key_file: PolicyPath = Field(Path(".garim-keys/key"), validate_default=True)
    data_folder: PolicyPath = Field(Path(".garim"), validate_default=True)
    retention: Retention = Retention()
    guess_names: bool = True
    """Whether the name model runs at the entrance."""
    roles: dict[str, Role] = Field(default_factory=dict)
    users: dict[str, User] = Field(default_factory=dict)
    patterns: dict[Annotated[str, AfterValidator(_new_kind)], Pattern] = Field(default_factory=dict)
    dictionaries: dict[str, Dictionary] = Field(default_factory=dict)
    connections: dict[str, Connection] = Field(default_factory=dict)
    files: FileSettings = FileSettings()
    models: dict[str, Model] = Field(default_factory=dict)
    proxy: ProxySettings = ProxySettings()
    connectors: dict[str, Connector] = Field(default_factory=dict)
    tools: dict[str, ToolRule] = Field(default_factory=dict)
    approvals: ApprovalSettings = ApprovalSettings()
    server: ServerSettings = ServerSettings()
    console: ConsoleSettings = ConsoleSettings()
    assistants: dict[str, Assistant] = Field(default_factory=dict)
    playbooks: dict[str, Playbook] = Field(default_factory=dict)

    @field_validator("patterns")
    @classmethod
    def _labels_differ(cls, patterns: dict[str, Pattern]) -> dict[str, Pattern]:
        owners: dict[str, str] = {}
        for kind in (*BUILT_IN.values(), *(_kind_of(*item) for item in patterns.items())):
            for label in (kind.ko, kind.en):
                if (owner := owners.setdefault(label.casefold(), kind.name)) != kind.name:
                    raise ValueError(
                        f'{kind.name} and {owner} would share the label "{label}"; choose another'
                    )
        return patterns

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """The built-in kinds and the policy's own, switched off or not."""
        return BUILT_IN | {name: _kind_of(name, p) for name, p in self.patterns.items()}

    @cached_property
    def regexes(self) -> dict[str, str]:
        """The patterns that are switched on."""
        return {name: p.regex for name, p in self.patterns.items() if p.enabled}


class CallRules(Section):
    """The `rules=` of a call, so that they are validated like the policy's."""

    rules: tuple[Rule, ...]
