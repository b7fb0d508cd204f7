"""The value of an expression."""

import ast
from typing import TYPE_CHECKING

from garim.check import forgery, libraries
from garim.check.calls import Call, piped
from garim.check.values import (
    CONSTANT,
    GATED,
    NOTHING,
    UNKNOWN,
    Atom,
    Box,
    Class,
    Constant,
    Function,
    Ref,
    Value,
    one,
    opened,
    texts,
    union,
)

if TYPE_CHECKING:
    from garim.check.statements import Block

_ADDING = frozenset({"append", "appendleft", "extend", "insert", "update", "add", "setdefault"})
_CASTS = frozenset({Ref("typing.cast"), Ref("typing_extensions.cast")})
_IMPORTERS = frozenset({Ref("importlib.import_module"), Ref("builtins.__import__")})
_NOT_INSTANCES = ("type", "Type", "Callable", "Literal")
_MOST_POSSIBILITIES = 64


def evaluate(block: Block, node: ast.expr) -> Value:
    match node:
        case ast.Constant(written):
            return one(Constant(written) if isinstance(written, str) else CONSTANT)
        case ast.Name(name):
            return _named(block, node, block.look_up(name))
        case ast.Attribute(owner, name):
            found = attribute(block, evaluate(block, owner), name)
            return _named(block, node, found | block.module.set_on_others(node))
        case ast.Call():
            return _call(block, node)
        case ast.Await(inner) | ast.Starred(inner):
            return evaluate(block, inner)
        case ast.FormattedValue(inner) | ast.Interpolation(inner):
            return union(evaluate(block, part) for part in (inner, node.format_spec) if part)
        case ast.Subscript(owner, index):
            evaluate(block, index)
            return opened(evaluate(block, owner))
        case ast.NamedExpr(target, inner):
            block.assign(target, value := evaluate(block, inner))
            return value
        case ast.IfExp(test, body, otherwise):
            evaluate(block, test)
            return evaluate(block, body) | evaluate(block, otherwise)
        case ast.BoolOp(_, options):
            return union(evaluate(block, option) for option in options)
        case ast.BinOp(left, operator, right):
            sides = evaluate(block, left), evaluate(block, right)
            chain = piped(*sides) if isinstance(operator, ast.BitOr) else None
            return chain or block.boxed(node, union(sides))
        case (
            ast.List(parts)
            | ast.Tuple(parts)
            | ast.Set(parts)
            | ast.JoinedStr(parts)
            | ast.TemplateStr(parts)
        ):
            return block.boxed(node, union(evaluate(block, part) for part in parts))
        case ast.Dict(keys, values):
            entries = (_entry(block, *pair) for pair in zip(keys, values, strict=True))
            return block.boxed(node, union(entries))
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
            return _comprehension(block, node)
        case ast.Lambda():
            return one(block.define(node))
        case ast.Yield(inner) | ast.YieldFrom(inner) if inner:
            block.returns |= evaluate(block, inner)
            return UNKNOWN
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            evaluate(block, child)
    return one(CONSTANT) if isinstance(node, ast.Compare) else UNKNOWN


def attribute(block: Block, owner: Value, name: str) -> Value:
    found: set[Atom] = set()
    for atom in opened(owner):
        if isinstance(atom, Ref):
            step = atom.then(f".{name}")
            found |= block.module.imported(step) if isinstance(step, Ref) else {step}
        elif isinstance(atom, Class):
            found |= _member(block, atom, name)
        else:
            found |= UNKNOWN if isinstance(atom, Function) else {atom}
    if len(found) > _MOST_POSSIBILITIES:
        dull = {a for a in found if isinstance(a, Ref) and not libraries.library_of(a.path)}
        return frozenset(found - dull) | {Ref(f"unknown.{name}") for _ in dull}
    return frozenset(found)


def types_in(block: Block, annotation: ast.expr | None) -> Value:
    """Return the classes that an annotation names."""
    match annotation:
        case ast.Constant(str(text)):
            try:
                return types_in(block, ast.parse(text, mode="eval").body)
            except SyntaxError, ValueError:
                return UNKNOWN
        case ast.BinOp(left, _, right):
            return types_in(block, left) | types_in(block, right)
        case ast.Subscript(outer, ast.Tuple([first, *_])) if "Annotated" in ast.unparse(outer):
            return types_in(block, first)
        case ast.Subscript(outer, _) if ast.unparse(outer).endswith(_NOT_INSTANCES):
            return NOTHING
        case ast.Subscript(outer, inner):
            # `Desk[int]` is a desk, and `list[Desk]` holds them.
            generic = frozenset(filter(_is_followed, types_in(block, outer)))
            held = types_in(block, inner)
            return generic | frozenset(filter(_is_followed, held)) if generic else held
        case ast.Tuple(parts):
            return union(types_in(block, part) for part in parts)
        case ast.Name() | ast.Attribute():
            return evaluate(block, annotation)
    return NOTHING


def instances(classes: Value) -> Value:
    return frozenset(atom.then("()") if isinstance(atom, Ref) else atom for atom in classes)


def is_setting(key: ast.expr | None) -> bool:
    return isinstance(key, ast.Constant) and key.value in libraries.SETTING_WORDS


def _is_followed(atom: Atom) -> bool:
    if isinstance(atom, Ref):
        return atom.then("()") is GATED or bool(libraries.library_of(f"{atom.path}()"))
    return isinstance(atom, Class)


def _named(block: Block, node: ast.expr, value: Value) -> Value:
    for atom in value:
        if isinstance(atom, Ref):
            block.forged(node, forgery.by_name(atom.path))
    return value


def _member(block: Block, owner: Class, name: str) -> Value:
    for method in owner.setters.pop(name, ()):
        block.result_of(method)
    if name not in owner.members:
        return attribute(block, instances(owner.bases), name) or one(Ref(f"?.{name}"))
    return union(
        block.result_of(atom) if _is_property(atom) and isinstance(atom, Function) else one(atom)
        for atom in owner.members[name]
    )


def _is_property(atom: Atom) -> bool:
    decorators = getattr(atom.node, "decorator_list", ()) if isinstance(atom, Function) else ()
    return any(ast.unparse(decorator).endswith("property") for decorator in decorators)


def _entry(block: Block, key: ast.expr | None, value: ast.expr) -> Value:
    held = (evaluate(block, key) if key else NOTHING) | evaluate(block, value)
    return NOTHING if is_setting(key) else held


def _comprehension(
    block: Block, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
) -> Value:
    before = dict(block.names)
    for loop in node.generators:
        block.assign(loop.target, opened(evaluate(block, loop.iter)))
        for condition in loop.ifs:
            evaluate(block, condition)
    parts = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
    value = block.boxed(node, union(evaluate(block, part) for part in parts if part))
    # What `:=` binds outlives the comprehension.
    kept = {part.target.id for part in ast.walk(node) if isinstance(part, ast.NamedExpr)}
    for name in kept & block.names.keys():
        before[name] = before.get(name, NOTHING) | block.names[name]
    block.names = before
    return value


def _call(block: Block, node: ast.Call) -> Value:
    callee = evaluate(block, node.func)
    arguments = [evaluate(block, argument) for argument in node.args]
    named: dict[str | None, Value] = {}
    for keyword in node.keywords:
        named[keyword.arg] = named.get(keyword.arg, NOTHING) | evaluate(block, keyword.value)
    if callee & _CASTS and len(arguments) == 2:
        block.forged(node, forgery.by_cast(types_in(block, node.args[0])))
        return arguments[1]
    if callee & _IMPORTERS and arguments:
        return frozenset(map(Ref, texts(arguments[0]))) or UNKNOWN
    if Ref("builtins.getattr") in callee and len(arguments) > 1 and (names := texts(arguments[1])):
        found = union(attribute(block, arguments[0], name) for name in names)
        return _named(block, node, union([found, *arguments[2:]]))
    module = block.module
    call = Call(module.source, node, arguments, named, block.box(node), module.sendings)
    adds = False
    if isinstance(node.func, ast.Attribute) and (adds := node.func.attr in _ADDING):
        block.add_to(node.func.value, call.data)
    results = []
    for atom in callee:
        if isinstance(atom, Ref):
            results.append(call.of(atom))
        elif isinstance(atom, Function):
            results.append(block.result_of(atom))
            _pass_to(atom, call)
        elif isinstance(atom, Class):
            results.append(one(atom))
        else:  # A method of text or of a collection gives what went into it.
            if adds and isinstance(atom, Box):
                atom.put(call.data)
            # A placeholder may be called `id` or `type`, and is no setting.
            placed = named.values() if getattr(node.func, "attr", "") == "format" else ()
            results.append(call.boxed(union([one(atom), call.data, *placed])))
    return union(results) or UNKNOWN


def _pass_to(function: Function, call: Call) -> None:
    """Put into the caller's collections what the function adds to its parameters."""
    names = [each.arg for each in (*function.node.args.posonlyargs, *function.node.args.args)]
    ordered = (name for name in names if name not in ("self", "cls"))
    passed = dict(zip(ordered, call.arguments, strict=False))
    for name, added in function.adds.items():
        for box in passed.get(name) or call.named.get(name, NOTHING):
            if isinstance(box, Box):
                box.put(added)
