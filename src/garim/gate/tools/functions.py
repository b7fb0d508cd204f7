"""Python functions as tools: a schema from the signature, and identity from the login."""

import asyncio
import inspect
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from types import NoneType
from typing import Annotated, Any, TypeAliasType, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from garim.errors import ApprovalRequired, GarimError, PolicyError
from garim.formats.json_values import Json
from garim.gate.caller import Caller
from garim.gate.session import Session
from garim.gate.tools.tool import Reply, ToolResult, text_block
from garim.masked import Masked, MaskedTable
from garim.policy.rights import Identity

_INJECTED: dict[object, Callable[[Caller], object]] = {
    Identity: lambda caller: caller.identity,
    Session: Session,
    Caller: lambda caller: caller,
}


class Function:
    """A parameter annotated `Identity` or `Session` is filled in, and is not in the schema."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._injected: dict[str, Callable[[Caller], object]] = {}
        try:
            signature = inspect.signature(function, eval_str=True)
        except NameError as error:
            raise PolicyError(f"a tool's annotations are needed at run time: {error}") from None
        fields: dict[str, Any] = {}
        for name, parameter in signature.parameters.items():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise PolicyError(f"a tool takes named parameters only, and {name} is not one")
            hint = Any if parameter.annotation is parameter.empty else parameter.annotation
            if inject := _injector(hint):
                self._injected[name] = inject
                continue
            default = ... if parameter.default is parameter.empty else parameter.default
            info = FieldInfo.from_annotated_attribute(hint, default)
            # An alias, since a model cannot have fields called `schema`, `json` or `_id`.
            fields[f"field_{name}"] = (info.rebuild_annotation(), _aliased(info, name))
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        self._model: type[BaseModel] = create_model("arguments", __config__=config, **fields)
        self.schema: Json = self._model.model_json_schema()
        if _holds_identity(self._model.__pydantic_core_schema__):
            raise PolicyError(
                "a model would fill in an Identity inside another type; give the tool a "
                "parameter of its own that is annotated garim.Identity"
            )
        self.signature = signature.replace(
            parameters=[p for p in signature.parameters.values() if p.name not in self._injected]
        )

    def objection(self, caller: Caller, arguments: Json) -> str | None:
        try:
            self._model.model_validate(arguments)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:10])
            return "; ".join(problems)
        return None

    def __call__(self, caller: Caller, arguments: Json) -> Any:
        given = {k.removeprefix("field_"): v for k, v in self._model.model_validate(arguments)}
        return self._function(**given, **{k: fill(caller) for k, fill in self._injected.items()})


def reply_of(run: Callable[[], Any]) -> Reply | ToolResult:
    """Run a user's code. Whatever it raises becomes a reply, to be masked like any other."""
    returned = False
    try:
        value = run()
        value = _awaited(value) if inspect.iscoroutine(value) else value
        returned = True
        return _reply(value)
    except ApprovalRequired:
        raise
    except Exception as error:
        said = str(error) if isinstance(error, GarimError) else f"{type(error).__name__}: {error}"
        cut_off = isinstance(error, TimeoutError | ConnectionResetError | BrokenPipeError)
        return Reply([text_block(said)], state="unknown" if returned or cut_off else "failed")


def admitted(masked: Masked) -> ToolResult:
    is_table = isinstance(masked, MaskedTable)
    return ToolResult.of(masked, json.loads(masked.text) if is_table else None)


def _reply(value: Any) -> Reply | ToolResult:
    if isinstance(value, ToolResult):
        return value
    if isinstance(value, Masked):
        return admitted(value)
    given: list[str] = []
    data = to_jsonable_python(value, fallback=partial(_plain, given), inf_nan_mode="null")
    return Reply([text_block(data)]) if isinstance(data, str) else Reply(data=data, given=given)


def _plain(given: list[str], value: Any) -> Any:
    if isinstance(value, Masked):
        given.append(value.text)
        return admitted(value).data or value.text
    if hasattr(value, "to_dicts"):  # polars
        return value.to_dicts()
    if hasattr(value, "columns") and hasattr(value, "to_dict"):  # pandas
        return value.to_dict("records")
    return dict(value) if hasattr(value, "keys") else str(value)


def _awaited(coroutine: Any) -> Any:
    """Run it in a thread of its own, since this one may be running a loop already."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(copy_context().run, asyncio.run, coroutine).result()


def _injector(hint: Any) -> Callable[[Caller], object] | None:
    """Return what fills in a parameter, seeing through an alias, `Annotated` and `| None`."""
    if isinstance(hint, TypeAliasType):
        return _injector(hint.__value__)
    inner = [each for each in get_args(hint) if each is not NoneType]
    if get_origin(hint) is Annotated or (get_origin(hint) is Union and len(inner) == 1):
        return _injector(inner[0])
    return _INJECTED.get(hint) if isinstance(hint, type) else None


def _holds_identity(schema: object) -> bool:
    if isinstance(schema, dict):
        return any(map(_holds_identity, schema.values()))
    return any(map(_holds_identity, schema)) if isinstance(schema, list) else schema is Identity


def _aliased(info: FieldInfo, name: str) -> Any:
    default: Json = {"default_factory": info.default_factory} if info.default_factory else {}
    return Field(**(default or {"default": info.default}), alias=name, description=info.description)
