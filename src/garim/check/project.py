"""The files under check, and the project's own modules that they import."""

import ast
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from garim.check import libraries
from garim.check.calls import Sending
from garim.check.source import Finding, Source
from garim.check.statements import Block
from garim.check.values import NOTHING, Function, Ref, Value, one
from garim.errors import InputRefused

_NOT_THE_PROJECTS = frozenset({"node_modules", "site-packages", "__pycache__"})


def check_paths(paths: Iterable[Path]) -> list[Finding]:
    """Check files, and the Python files in folders. A file that cannot be read is a finding."""
    files = {file.resolve(): file for path in paths for file in _python_files(path)}
    if not files:
        raise InputRefused("there is no Python file to check there")
    project = Project()
    modules = {file: project.module(resolved) for resolved, file in files.items()}
    for module in filter(None, modules.values()):
        project.finish(module)
    findings = {project.unreadable[file] for file in files.keys() & project.unreadable.keys()}
    for module in filter(None, modules.values()):
        for sending in module.sendings:
            sending.judge()
        findings.update(module.source.findings())
    return sorted(finding._replace(file=files[finding.file]) for finding in findings)


class Project:
    """Reads each file once."""

    def __init__(self) -> None:
        self.unreadable: dict[Path, Finding] = {}
        self._modules: dict[Path, Module | None] = {}

    def module(self, file: Path) -> Module | None:
        if file not in self._modules:
            self._modules[file] = None
            try:
                module = self._modules[file] = Module(self, Source(file))
                module.block.run(module.source.tree.body)
            except OSError as error:
                self._refuse(file, 1, error.strerror or "it cannot be opened")
            except SyntaxError as error:
                version = f"{sys.version_info.major}.{sys.version_info.minor}"
                self._refuse(file, error.lineno or 1, f"it is not valid Python {version}")
            except ValueError:
                self._refuse(file, 1, "it is not text in the encoding that it declares, or UTF-8")
            except RecursionError:
                self._refuse(file, 1, "it is nested too deeply")
        return self._modules[file]

    def finish(self, module: Module) -> None:
        """Read the functions that nothing has called."""
        try:
            while module.unread:
                Block.result_of(module.unread.popleft())
        except RecursionError:
            self._refuse(module.source.file, 1, "it is nested too deeply")

    def _refuse(self, file: Path, line: int, cause: str) -> None:
        self.unreadable[file] = Finding(file, line, f"this file cannot be checked: {cause}")


class Module:
    """One file, and how its imports resolve."""

    def __init__(self, project: Project, source: Source) -> None:
        self.source = source
        self.block = Block(self, None)
        self.sendings: list[Sending] = []
        self.unread: deque[Function] = deque()
        self._project = project
        self._files: dict[str, Path | None] = {}
        self._set_on_others: dict[str, dict[str, Value]] = {}
        folders = source.file.parents
        depth = next((n for n, f in enumerate(folders) if not (f / "__init__.py").is_file()), 0)
        self._package = [folder.name for folder in reversed(folders[: max(depth, 1)])]
        self._roots = [root for f in folders[depth : depth + 3] for root in (f, f / "src")]

    def absolute(self, name: str | None, level: int) -> str:
        package = self._package[: len(self._package) - level + 1] if level else []
        return ".".join(filter(None, [*package, name]))

    def imported(self, ref: Ref) -> Value:
        """Return what `ref` is, if it names something at the top of one of the project's files."""
        origin, _, name = ref.path.rpartition(".")
        if origin not in self._files:
            self._files[origin] = self._file_of(origin)
        module = self._project.module(file) if (file := self._files[origin]) else None
        return (module.block.names.get(name) if module else None) or one(ref)

    def set_on_other(self, target: ast.Attribute, value: Value) -> None:
        """Remember an attribute of an object from elsewhere, such as `app.state.model`."""
        owners = self._set_on_others.setdefault(target.attr, {})
        owners[ast.unparse(target.value)] = self.set_on_others(target) | value

    def set_on_others(self, target: ast.Attribute) -> Value:
        owners = self._set_on_others.get(target.attr)
        return owners.get(ast.unparse(target.value), NOTHING) if owners else NOTHING

    def _file_of(self, name: str) -> Path | None:
        parts = name.split(".")
        known = parts[0] in ("garim", "unknown") or parts[0] in sys.stdlib_module_names
        if known or not all(map(str.isidentifier, parts)) or libraries.library_of(f"{name}."):
            return None
        for root in self._roots:
            place = root.joinpath(*parts)
            for file in (place.with_suffix(".py"), place / "__init__.py"):
                if file.is_file():
                    return file.resolve()
        return None


def _python_files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    unlisted: list[OSError] = []
    for folder, inner, names in path.walk(on_error=unlisted.append):
        inner[:] = [name for name in inner if not _is_foreign(folder / name)]
        yield from (folder / name for name in names if name.endswith((".py", ".pyw")))
    yield from (Path(error.filename) for error in unlisted)


def _is_foreign(folder: Path) -> bool:
    name = folder.name
    return name.startswith(".") or name in _NOT_THE_PROJECTS or any(folder.glob("pyvenv.cfg"))
