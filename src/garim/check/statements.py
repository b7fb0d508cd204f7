"""Follows values through a module, a class or a function, along every branch."""

import ast
import builtins
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from garim.check import forgery, libraries
from garim.check.expressions import evaluate, instances, is_setting, types_in
from garim.check.values import (
    NOTHING,
    UNKNOWN,
    Box,
    Class,
    Function,
    Ref,
    Value,
    one,
    opened,
    union,
)

if TYPE_CHECKING:
    from garim.check.project import Module

type Names = dict[str, Value]

_CONSTANT = re.compile(r"\b(?:ClassVar|Final)\b")


class Block:
    """One scope. `names` is what each name may hold at the statement being read."""

    def __init__(self, module: Module, outer: Block | None, owner: Class | None = None) -> None:
        self.module = module
        self.names: Names = {}
        self.returns = NOTHING
        self.adds: Names = {}
        """What is put into the collection under each name."""
        self._outer = outer
        self._owner = owner
        """The class whose body this is."""
        self._shared: set[str] = set()
        self._starred: list[str] = []
        self._boxes: dict[ast.AST, Box] = {}
        self._functions: dict[ast.AST, Function] = {}
        self._in_a_loop = False
        self._has_fields = False
        """Whether this may be a dataclass or a model, whose defaults give way to any data."""

    def look_up(self, name: str) -> Value:
        if self._outer:
            return self.names[name] if name in self.names else self._outer.look_up(name)
        if name in self.names:
            # In a cycle of lazy imports, a name may not have been defined when it was imported.
            imported = self.module.imported
            return union(imported(a) if isinstance(a, Ref) else one(a) for a in self.names[name])
        if hasattr(builtins, name):
            return one(Ref(f"builtins.{name}"))
        starred = (self.module.imported(_ref(f"{origin}.{name}")) for origin in self._starred)
        return union(starred) or one(Ref("?"))

    def box(self, node: ast.AST) -> Box:
        return self._boxes.setdefault(node, Box())

    def boxed(self, node: ast.AST, value: Value) -> Value:
        self.box(node).put(value)
        return one(self.box(node))

    def add_to(self, collection: ast.expr, value: Value) -> None:
        """Note an addition for the caller, whose collection it may be."""
        while isinstance(collection, ast.Subscript):
            collection = collection.value
        if isinstance(collection, ast.Name):
            self.adds[collection.id] = self.adds.get(collection.id, NOTHING) | value

    def forged(self, node: ast.expr | ast.stmt, fault: str | None) -> None:
        if fault and not self.module.source.is_the_gate:
            self.module.source.report(node, fault)

    def define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Function:
        if node not in self._functions:
            self._functions[node] = Function(node, self)
            self.module.unread.append(self._functions[node])
            if self._owner:
                for name in _attributes_set(node):
                    self._owner.setters.setdefault(name, []).append(self._functions[node])
        return self._functions[node]

    @staticmethod
    def result_of(function: Function) -> Value:
        """Read a function's body, knowing of its parameters only what their annotations say."""
        if function.returns is None:
            function.returns = UNKNOWN  # For a call from within itself.
            node, home = function.node, function.outer
            block = Block(home.module, home._outer if home._owner else home)
            block.adds = function.adds
            if isinstance(node, ast.Lambda):
                block._take_parameters(node.args, home, home)
                function.returns = evaluate(block, node.body)
            else:
                types = home._with_types(node.type_params)
                block._take_parameters(node.args, home, types)
                block.run(node.body)
                function.returns = _as_annotated(types, node.returns, block.returns)
        return function.returns

    def run(self, statements: Iterable[ast.stmt]) -> None:
        for statement in statements:
            self._step(statement)

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self._bind(name, value)
            case ast.Tuple(parts) | ast.List(parts):
                for part in parts:
                    self.assign(part, opened(value))
            case ast.Starred(inner):
                self.assign(inner, value)
            case ast.Subscript(inner, key) if not is_setting(key):
                self.add_to(inner, value)
                for box in evaluate(self, inner):
                    if isinstance(box, Box):
                        box.put(value)
            case ast.Attribute(inner, name):
                owner = evaluate(self, inner)
                self.forged(target, forgery.by_setting(owner, name))
                for atom in owner:
                    if isinstance(atom, Class):
                        atom.members[name] = atom.members.get(name, NOTHING) | value
                    elif isinstance(atom, Box):
                        atom.put(value)
                    else:
                        self.module.set_on_other(target, value)

    def _bind(self, name: str, value: Value) -> None:
        self.names[name] = value
        outer = self._outer if name in self._shared else None
        while outer:
            if name in outer.names or not outer._outer:
                outer.names[name] = outer.names.get(name, NOTHING) | value
            outer = outer._outer

    def _with_types(self, parameters: Sequence[ast.type_param]) -> Block:
        """Return a scope in which each type parameter stands for its bound."""
        if not parameters:
            return self
        scope = Block(self.module, self)
        for each in parameters:
            if isinstance(each, ast.TypeVar):
                scope.names[each.name] = types_in(scope, each.bound)
        return scope

    def _take_parameters(self, given: ast.arguments, home: Block, types: Block) -> None:
        ordered = [*given.posonlyargs, *given.args]
        defaults = dict(zip(reversed(ordered), reversed(given.defaults), strict=False))
        defaults |= {p: d for p, d in zip(given.kwonlyargs, given.kw_defaults, strict=True) if d}
        for each in filter(None, [*ordered, *given.kwonlyargs, given.vararg, given.kwarg]):
            default = evaluate(home, defaults[each]) if each in defaults else NOTHING
            self.names[each.arg] = default | _as_annotated(types, each.annotation, NOTHING)
        if home._owner and ordered and ordered[0].arg in ("self", "cls"):
            self.names[ordered[0].arg] = one(home._owner)

    def _step(self, node: ast.stmt) -> None:
        match node:
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(parts)) if len(targets) == len(parts):
                values = [evaluate(self, part) for part in parts]
                for target, value in zip(targets, values, strict=True):
                    self.assign(target, value)
            case ast.Assign(targets, expression):
                value = evaluate(self, expression)
                for target in targets:
                    self.assign(target, value)
            case ast.AnnAssign(target, annotation, given):
                value = evaluate(self, given) if given else NOTHING
                if self._has_fields and not _CONSTANT.search(ast.unparse(annotation)):
                    value |= _as_annotated(self, annotation, NOTHING)
                self.assign(target, _as_annotated(self, annotation, value))
            case ast.TypeAlias(target, parameters, aliased):
                self.assign(target, types_in(self._with_types(parameters), aliased))
            case ast.AugAssign(target, _, expression):
                before, added = evaluate(self, target), evaluate(self, expression)
                self.add_to(target, added)
                for box in before:
                    if isinstance(box, Box):
                        box.put(added)
                self.assign(target, self.boxed(node, before | added))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._evaluate(node.decorator_list)
                self._bind(node.name, one(self.define(node)))
            case ast.ClassDef():
                self._class(node)
            case ast.Return(given) if given:
                self.returns |= evaluate(self, given)
            case ast.Global(names) | ast.Nonlocal(names):
                self._shared.update(names)
            case ast.If(test, body, otherwise):
                evaluate(self, test)
                self._either([body, otherwise])
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(node)
            case ast.With(items, body) | ast.AsyncWith(items, body):
                for item in items:
                    value = evaluate(self, item.context_expr)
                    if item.optional_vars:
                        self.assign(item.optional_vars, value)
                self.run(body)
            case ast.Try() | ast.TryStar():
                self._try(node)
            case ast.Match(subject, cases):
                value = opened(evaluate(self, subject))
                for part in (part for case in cases for part in ast.walk(case.pattern)):
                    if name := getattr(part, "name", None) or getattr(part, "rest", None):
                        self._bind(name, value | self.names.get(name, NOTHING))
                self._evaluate(case.guard for case in cases)
                self._either([*(case.body for case in cases), []])
            case _:
                self._evaluate(ast.iter_child_nodes(node))

    def _evaluate(self, nodes: Iterable[ast.AST | None]) -> None:
        for node in nodes:
            if isinstance(node, ast.expr):
                evaluate(self, node)

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                path = alias.name if alias.asname else alias.name.partition(".")[0]
                self._bind(alias.asname or path, one(Ref(path)))
                continue
            origin = self.module.absolute(node.module, node.level)
            if alias.name == "*":
                self._starred.append(origin)
            else:
                value = self.module.imported(_ref(f"{origin}.{alias.name}"))
                self._bind(alias.asname or alias.name, value)

    def _class(self, node: ast.ClassDef) -> None:
        defined = Class(union(evaluate(self, base) for base in node.bases))
        self.forged(node, forgery.by_subclass(defined.bases))
        body = Block(self.module, self._with_types(node.type_params), defined)
        body._has_fields = bool(node.bases or node.decorator_list)
        body.run(node.body)
        defined.members.update(body.names)
        self._bind(node.name, one(defined))

    def _either(self, branches: Iterable[Sequence[ast.stmt]], also: Sequence[Names] = ()) -> None:
        before, outcomes = self.names, list(also)
        for branch in branches:
            self.names = dict(before)
            self.run(branch)
            if not (branch and isinstance(branch[-1], ast.Return | ast.Raise)):
                outcomes.append(self.names)
        self.names = _joined(outcomes or [before])

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        # The second round sees what the first left behind, and repeats the inner loops too.
        nested, self._in_a_loop = self._in_a_loop, True
        for _ in range(1 if nested else 2):
            if isinstance(node, ast.While):
                evaluate(self, node.test)
            else:
                self.assign(node.target, opened(evaluate(self, node.iter)))
            self._either([node.body, []])
        self._in_a_loop = nested
        self._either([node.orelse, []])

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        stages = [dict(self.names)]
        for statement in node.body:
            self._step(statement)
            stages.append(dict(self.names))
        self.run(node.orelse)
        finished, self.names = self.names, _joined(stages)
        self.names.update({handler.name: UNKNOWN for handler in node.handlers if handler.name})
        self._either([handler.body for handler in node.handlers], also=[finished])
        self.run(node.finalbody)


def _ref(path: str) -> Ref:
    return Ref(libraries.public(path))


def _attributes_set(node: ast.AST) -> set[str]:
    attributes = (part for part in ast.walk(node) if isinstance(part, ast.Attribute))
    return {part.attr for part in attributes if isinstance(part.ctx, ast.Store)}


def _as_annotated(block: Block, annotation: ast.expr | None, value: Value) -> Value:
    """An annotation speaks for a value that cannot be seen, and never overrules one that can."""
    declared = instances(types_in(block, annotation))
    if not value:
        return declared or one(Ref("?"))
    if any(isinstance(atom, Ref) and libraries.library_of(atom.path) for atom in opened(value)):
        return value
    return value | {a for a in declared if isinstance(a, Ref) and libraries.library_of(a.path)}


def _joined(outcomes: Sequence[Names]) -> Names:
    joined = dict(outcomes[0])
    for names in outcomes[1:]:
        for name, value in names.items():
            if joined.get(name) is not value:
                joined[name] = joined.get(name, NOTHING) | value
    return joined
