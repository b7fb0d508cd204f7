"""What one user does through the gate, in one conversation."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from garim.columns.frames import by_column
from garim.columns.rules import Column, Layer, RuleSet, Source
from garim.errors import PolicyError
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.exit import Exit, release_answer
from garim.gate.names_log import note_typed
from garim.gate.passage import checked_text
from garim.gate.stream import ReleaseStream
from garim.gate.tables import TableEntrance
from garim.masked import Masked, MaskedTable
from garim.policy.parse import Rules, parse_rules
from garim.policy.rights import Identity
from garim.policy.rules import UnknownColumnAction
lazy from garim.gate.files import Files
lazy from garim.gate.queries import Queries
lazy from garim.gate.records import mask_record
lazy from garim.gate.tools import Tools

type Viewer = str | Identity | None
type FilePath = str | os.PathLike[str]


class Session:
    """Every method commits its audit row before it returns anything."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller

    def mask(self, text: str) -> Masked:
        """Mask text that a person typed, or an earlier turn. Tokens issued here are kept."""
        entrance = Entrance(self.caller, "text", typed=True)
        [masked] = entrance.texts([checked_text(text)])
        note_typed(self.caller, masked)
        return entrance.admit(masked)

    def mask_table(
        self,
        data: Any,
        rules: Rules = None,
        *,
        columns: Sequence[str] | None = None,
        table: str | None = None,
        unknown_column_action: UnknownColumnAction = "mask",
    ) -> MaskedTable:
        """Mask a list of dicts, rows with `columns`, a cursor, or a pandas or polars frame.

        `table` says which table the data is from, for rules such as `customer.phone`.
        """
        if unknown_column_action not in ("mask", "drop", "pass"):
            raise PolicyError("unknown_column_action: expected 'mask', 'drop' or 'pass'")
        entrance = Entrance(self.caller, "table", action="read")
        policy = entrance.screens.policy
        layer = Layer("call", parse_rules(rules, policy), unknown_column_action)
        names, cells = by_column(data, columns)
        sources = [Source(table, name) for name in names]
        masking = TableEntrance(
            entrance,
            [Column(source.column, (source,)) for source in sources],
            RuleSet([layer], policy.regexes),
            layer.check_missing(sources) if names else (),
        )
        return masking.admit(masking.columns(cells))

    def mask_record(
        self, record: Mapping[str, Any], allow: Collection[str], *, person: str | None = None
    ) -> Masked:
        """Describe one customer by the `allow` fields alone, which are masked like any text.

        The customer is called "이 고객". `person` is the field that holds their name; the
        default is the first whose heading says so.
        """
        return mask_record(self.caller, record, allow, person)

    def query(self, connection: str, sql: str, rules: Rules = None) -> MaskedTable:
        """Run one read-only statement. `rules` can add masking, and never lift it."""
        return self.sql.query(connection, sql, rules)

    def release(self, answer: str | Masked, viewer: Viewer = None) -> str:
        """Return a model's answer as `viewer` may see it. The viewer defaults to the user."""
        text = answer.text if isinstance(answer, Masked) else answer
        return release_answer(self.caller, text, viewer)[0]

    def release_stream(self, pieces: Iterable[str], viewer: Viewer = None) -> Iterator[str]:
        """Release an answer as it arrives. Joined, the result is what `release` gives."""
        stream = ReleaseStream(Exit(self.caller, "answer", viewer=viewer, answer=True))
        yield from filter(None, map(stream.feed, pieces))
        yield from filter(None, [stream.close()])

    def mask_file(self, source: FilePath, target: FilePath) -> Any:
        """Write a masked copy of a file or folder, in the same format."""
        return self.files.mask(source, target)

    def release_file(self, source: FilePath, target: FilePath, viewer: Viewer = None) -> Any:
        """Write a copy of a file or folder as `viewer` may see it."""
        return self.files.release(source, target, viewer=viewer)

    @cached_property
    def sql(self) -> Queries:
        """Templates, streaming, and what describes a database."""
        return Queries(self.caller)

    @cached_property
    def files(self) -> Files:
        """Documents and reports."""
        return Files(self.caller)

    @cached_property
    def tools(self) -> Tools:
        """Tool calls and their approvals."""
        return Tools(self.caller)
