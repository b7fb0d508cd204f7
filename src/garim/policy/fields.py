"""The field types that policy sections are made of.

A name that refers to another part of the policy is checked where it stands, so that the error
carries its line.
"""

import difflib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import re2
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class Section(BaseModel):
    """A part of the policy: frozen, and an unknown key is an error."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        hide_input_in_errors=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


@dataclass(frozen=True)
class Surroundings:
    """What a field is validated against. `names` holds the keys of each top-level section."""

    folder: Path = Path()
    environment: Mapping[str, str] = field(default_factory=dict)
    names: Mapping[str, Collection[str]] = field(default_factory=dict)


def did_you_mean(name: str, choices: Collection[str]) -> str:
    """Return `; did you mean x?` for the closest choice, or nothing."""
    folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(name.casefold(), folded, n=1)
    return f"; did you mean {folded[close[0]]}?" if close else ""


def defined(name: str, info: ValidationInfo, section: str, also: Collection[str] = ()) -> str:
    """Return `name` if `section` defines it, or it is one of `also`."""
    if not isinstance(info.context, Surroundings):
        return name
    known = [*info.context.names.get(section, ()), *also]
    if name not in known:
        mend = f"; use one of {', '.join(known)}" if known else f"; add it under {section}:"
        raise ValueError(f'"{name}" is not among the {section}{did_you_mean(name, known) or mend}')
    return name


def one_of(section: str, *also: str) -> AfterValidator:
    """Require a name that the top-level `section` defines, or one of `also`."""
    return AfterValidator(lambda name, info: defined(name, info, section, also))


def compile_regex(regex: str, *, ignore_case: bool = False) -> re2._Regexp:
    """Compile an administrator's regex on re2, whose time is linear whatever the pattern."""
    options = re2.Options()
    options.log_errors = False
    options.case_sensitive = not ignore_case
    try:
        return re2.compile(regex, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(
            f"the regex is not valid ({cause}); use RE2 syntax, which has no look-around "
            "or back-references"
        ) from None


def with_variables(text: str, environment: Mapping[str, str]) -> str:
    """Fill in each `${NAME}`. Raises `ValueError` for one that is not set."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in environment:
            raise ValueError(f"the environment variable {match[1]} is not set; set it first")
        return environment[match[1]]

    return re.sub(r"\$\{(\w+)\}", value, text)


def _expanded(text: str, info: ValidationInfo) -> str:
    return with_variables(text, (info.context or Surroundings()).environment)


def _anchored(path: Path, info: ValidationInfo) -> Path:
    folder = (info.context or Surroundings()).folder
    try:
        return folder / Path(_expanded(str(path), info)).expanduser()
    except RuntimeError:
        raise ValueError("the home folder that ~ names is not known; write it out") from None


def _database_url(url: str, info: ValidationInfo) -> str:
    if not re.match(r"[\w+]+://", url):
        raise ValueError("this is not a database URL; write one such as sqlite:///crm.db")
    file = re.fullmatch(r"(sqlite[\w+]*:///(?:file:)?+)(?!:memory:)(.+)", url)
    return f"{file[1]}{_anchored(Path(file[2]), info)}" if file else url


Expanded = Annotated[str, AfterValidator(_expanded)]
"""Text in which `${NAME}` stands for an environment variable."""

PolicyPath = Annotated[Path, AfterValidator(_anchored)]
"""A path that starts at the policy file's folder."""

DatabaseUrl = Annotated[Expanded, AfterValidator(_database_url)]
KindName = Annotated[str, one_of("kinds")]
RoleName = Annotated[str, one_of("roles")]
ConnectionName = Annotated[str, one_of("connections")]
