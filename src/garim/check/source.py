"""One Python file: its syntax tree, its `# garim:` comments, and what was found in it."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

_DIRECTIVE = re.compile(r"#\s*garim:\s*(allow|proxy)\b([^#]*)")


class Finding(NamedTuple):
    """A reason to fail the build. The message never quotes the source."""

    file: Path
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


@dataclass(eq=False)
class Source:
    """Raises `OSError`, `SyntaxError` or `ValueError` if `file` is not readable Python."""

    file: Path
    _faults: set[tuple[int, int, str]] = field(default_factory=set)

    def __post_init__(self) -> None:
        with tokenize.open(self.file) as stream:
            text = stream.read()
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(text)
        tokens = tokenize.generate_tokens(io.StringIO(text).readline) if "garim:" in text else ()
        self._directives = [
            (token.start[0], match[1], match[2])
            for token in tokens
            if token.type == tokenize.COMMENT
            for match in _DIRECTIVE.finditer(token.string)
        ]

    @property
    def is_the_gate(self) -> bool:
        """Whether this is one of Garim's own files that make `Masked` values."""
        file = self.file.resolve()
        return any(
            (file == package / "masked.py" or file.is_relative_to(package / "gate"))
            and (package / "gate" / "entrance.py").is_file()
            for package in file.parents
            if package.name == "garim"
        )

    def declares_proxy(self, node: ast.expr) -> bool:
        lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        return any(word == "proxy" and line in lines for line, word, _ in self._directives)

    def report(self, node: ast.expr | ast.stmt, message: str) -> None:
        last = node.lineno if isinstance(node, ast.stmt) else node.end_lineno or node.lineno
        self._faults.add((node.lineno, last, message))

    def findings(self) -> Iterator[Finding]:
        allowed = set()
        for line, word, reason in self._directives:
            if word == "allow" and any(map(str.isalpha, reason)):
                allowed.add(line)
            elif word == "allow":
                yield Finding(self.file, line, "an exception needs a reason: # garim: allow REASON")
        for first, last, message in self._faults:
            if allowed.isdisjoint(range(first, last + 1)):
                yield Finding(self.file, first, message)
