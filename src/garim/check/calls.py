"""What a call into a library returns, and whether it sends a prompt to a model."""

import ast
from dataclasses import dataclass, replace
from typing import NamedTuple

from garim.check import forgery, libraries
from garim.check.libraries import LANGCHAIN, LANGCHAIN_RUNNABLE, LIBRARIES, Library, library_of
from garim.check.source import Source
from garim.check.values import (
    GATED,
    NOTHING,
    UNKNOWN,
    Box,
    Ref,
    Value,
    is_gated,
    one,
    refs,
    texts,
    union,
)


class Sending(NamedTuple):
    """A call to a model. It is judged last, when all that its prompt may hold is known."""

    source: Source
    node: ast.Call
    library: str
    prompts: tuple[Value, ...]
    added: Value

    def judge(self) -> None:
        whole = union([*self.prompts, self.added])
        if not (is_gated(whole) and any(map(is_gated, self.prompts))):
            self.source.report(
                self.node,
                f"{self.library} is called with a prompt that did not come from garim.build_prompt "
                "or through the gate",
            )


@dataclass
class Call:
    """One call expression with its arguments evaluated. `**` arguments are named None."""

    source: Source
    node: ast.Call
    arguments: list[Value]
    named: dict[str | None, Value]
    box: Box
    sendings: list[Sending]

    @property
    def data(self) -> Value:
        """Every argument but the settings."""
        named = (v for name, v in self.named.items() if name not in libraries.SETTING_WORDS)
        return union([*self.arguments, *named])

    def boxed(self, value: Value) -> Value:
        self.box.put(value)
        return one(self.box)

    def of(self, callee: Ref) -> Value:
        """Return the result of calling `callee`, and note any prompt that it sends."""
        path = callee.path
        fault = forgery.by_call(path, self.arguments, self.named)
        if fault and not self.source.is_the_gate:
            self.source.report(self.node, fault)
        if libraries.CARRIES_ITS_ARGUMENTS.fullmatch(path):
            return self.boxed(self.data)
        if library := self._sends(callee):
            return self._send(self._addressed(callee), library)
        if libraries.HTTP_SEND.search(path) and self._names_a_provider():
            body = [self.named[n] for n in ("json", "data", "content") if n in self.named]
            self._note("a model's API", body or self.arguments[1:], NOTHING)
        if (handed := self._handed_on(path)) is not None:
            return handed
        if libraries.GUARDED_INPUT.fullmatch(path):  # It says nothing for the agent's tools.
            return self.data
        if libraries.GUARDED_MODEL.fullmatch(path):
            return one(Ref(LANGCHAIN_RUNNABLE, guarded=True))
        if libraries.LANGCHAIN_PACKAGE.match(path) and (runnable := self._runnable(path)):
            if libraries.VECTOR_STORE.fullmatch(path):
                self._note(LANGCHAIN.name, self.arguments[:1] or [self.data], NOTHING)
            return one(runnable)
        if library_of(path + "()"):
            callee = self._addressed(callee)._replace(carried=callee.carried | self._ahead())
        return one(callee.then("()"))

    def _sends(self, callee: Ref) -> Library | None:
        if library := library_of(callee.path):
            called_bare = library is LANGCHAIN and callee.path.endswith("()")
            return library if called_bare or library.calls.search(callee.path) else None
        if None in self.named or not libraries.CLIENT_WORDS.isdisjoint(self.named):
            return next((each for each in LIBRARIES if each.telltale.search(callee.path)), None)
        unmistakable = (".chat.completions.create", ".generate_content")
        if callee.path.endswith(unmistakable):
            return next(each for each in LIBRARIES if each.telltale.search(callee.path))
        return None

    def _send(self, callee: Ref, library: Library) -> Value:
        if callee.guarded:
            return UNKNOWN  # The reply may hold restored values.
        if library is LANGCHAIN:
            prompts = self.arguments[:1] or [
                value for name, value in self.named.items() if name not in ("config", "stop")
            ]
            self._note(library.name, prompts, callee.carried)
        else:
            added = callee.carried | self.named.get("config", NOTHING)
            self._note(library.name, self.arguments[library.prompt_at :] + self._prompts(), added)
        return one(GATED)

    def _note(self, library: str, prompts: list[Value], added: Value) -> None:
        self.sendings.append(Sending(self.source, self.node, library, tuple(prompts), added))

    def _prompts(self) -> list[Value]:
        return [v for name, v in self.named.items() if not name or name in libraries.PROMPT_WORDS]

    def _ahead(self) -> Value:
        """Prompt text that a client is made with."""
        return union(v for n, v in self.named.items() if n in libraries.PROMPT_WORDS)

    def _addressed(self, client: Ref) -> Ref:
        """A new address decides anew whether the client goes through the proxy."""
        if libraries.ADDRESS_WORDS.isdisjoint(self.named):
            return client
        declared = self.source.declares_proxy(self.node)
        return client._replace(guarded=declared and not self._names_a_provider())

    def _names_a_provider(self) -> bool:
        addresses = (self.named.get(name, NOTHING) for name in ("url", *libraries.ADDRESS_WORDS))
        return any(map(libraries.HOST.search, texts(union([*self.arguments[:2], *addresses]))))

    def _handed_on(self, path: str) -> Value | None:
        """Follow a sending method that is given to `partial`, `to_thread` or a retry wrapper."""
        for index, argument in enumerate(self.arguments):
            methods = [
                atom
                for atom in argument
                if isinstance(atom, Ref) and not atom.path.endswith("()") and self._sends(atom)
            ]
            if not methods:
                continue
            rest = replace(self, arguments=self.arguments[index + 1 :])
            if path == "functools.partial" or not (rest.arguments or rest._prompts()):
                ahead = union([*rest.arguments, *rest._prompts()])
                return frozenset(m._replace(carried=m.carried | ahead) for m in methods)
            return union(map(rest.of, methods))
        return None

    def _runnable(self, path: str) -> Ref | None:
        """Return the agent or chain that this call makes, if it has a model inside."""
        given = refs(union([*self.arguments, *self.named.values()]))
        models = [ref for ref in given if LANGCHAIN.root.match(ref.path)]
        is_agent = libraries.AGENT.fullmatch(path)
        if LANGCHAIN.root.match(path + "()") or not (models or is_agent):
            return None
        middleware = refs(self.named.get("middleware", NOTHING))
        guarded = any(libraries.MIDDLEWARE.fullmatch(ref.path) for ref in middleware) or (
            bool(models) and all(model.guarded for model in models)
        )
        carried = [self._ahead(), *(model.carried for model in models)]
        if is_agent:  # What its tools return goes to the model too.
            carried += [*self.arguments[1:2], self.named.get("tools", NOTHING)]
        return Ref(LANGCHAIN_RUNNABLE, guarded, union(carried))


def piped(left: Value, right: Value) -> Value | None:
    """Return the LangChain chain `left | right`, if either side has a model."""
    first, second = (
        [ref for ref in refs(side) if LANGCHAIN.root.match(ref.path)] for side in (left, right)
    )
    if not (first or second):
        return None
    carried = union(model.carried for model in first + second) | (NOTHING if first else left)
    return one(Ref(LANGCHAIN_RUNNABLE, all(model.guarded for model in first + second), carried))
