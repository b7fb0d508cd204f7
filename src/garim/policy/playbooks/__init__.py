"""The `playbooks:` section."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, field_validator, model_validator
lazy from cronsim import CronSim, CronSimError

from garim.policy.fields import Section, did_you_mean, one_of
from garim.policy.playbooks.references import DATES, ROW, references
from garim.policy.playbooks.steps import AnyStep, RepeatedStep, Step


class Playbook(Section):
    """Steps that run as their owner or, if there is none, as whoever starts them."""

    title: str | None = None
    owner: Annotated[str, one_of("users")] | None = None
    schedule: str | None = None
    timezone: str | None = None
    """Of the schedule and of `{{ today }}`. The default is the machine's."""
    late_minutes: int = Field(60, ge=1, le=1_000_000)
    """How long after its time a scheduled run may still start, and waits for a connector."""
    steps: tuple[AnyStep, ...] = Field(min_length=1)

    def local(self, moment: datetime) -> datetime:
        """Return `moment` as the playbook's clock shows it."""
        return moment.astimezone(ZoneInfo(self.timezone) if self.timezone else None)

    def times(self, start: datetime, *, back: bool = False) -> Iterator[datetime]:
        """Yield the scheduled times after `start`, or going `back` before it."""
        if self.schedule:
            # The machine's zone is known only as an offset, so its times are counted without one.
            local = self.local(start) if self.timezone else self.local(start).replace(tzinfo=None)
            yield from (each.astimezone(UTC) for each in CronSim(self.schedule, local, back))

    @field_validator("steps", mode="before")
    @classmethod
    def _numbered(cls, steps: object) -> object:
        if not isinstance(steps, list):
            return steps
        return [
            {"id": f"step{number}", **step} if isinstance(step, dict) else step
            for number, step in enumerate(steps, 1)
        ]

    @field_validator("schedule")
    @classmethod
    def _is_cron(cls, schedule: str | None) -> str | None:
        if schedule is not None:
            try:
                if len(schedule.split()) != 5:
                    raise CronSimError("Wrong number of fields")
                CronSim(schedule, datetime.now(UTC))
            except CronSimError as error:
                raise ValueError(
                    f"not a cron schedule ({str(error).lower()}); give minute, hour, day, month "
                    'and weekday, as in "0 9 * * 1-5"'
                ) from None
        return schedule

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except ZoneInfoNotFoundError, ValueError, OSError:
            raise ValueError("unknown time zone; write one such as Asia/Seoul") from None

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.schedule and not self.owner:
            raise ValueError("a scheduled playbook runs as its owner; add owner:")
        earlier: dict[str, Step] = {}
        for step in self.steps:
            if step.id in (*earlier, ROW, *DATES):
                raise ValueError(f"the id {step.id} is taken; give the step another")
            if problem := next(_problems(step, earlier), None):
                raise ValueError(f"step {step.id}: {problem}")
            earlier[step.id] = step
        return self


def _problems(step: Step, earlier: dict[str, Step]) -> Iterator[str]:
    tables = [
        name
        for name, each in earlier.items()
        if each.gives_table or (isinstance(each, RepeatedStep) and each.for_each)
    ]
    for name in step.tables:
        if name not in tables:
            yield f'"{name}" is not an earlier step that gives a table{did_you_mean(name, tables)}'
    for written, reference in references(step.texts).items():
        if reference is None:
            yield f"{written} is not a reference; write {{{{ step }}}} or {{{{ step.column }}}}"
        elif reference.name == ROW:
            if not (isinstance(step, RepeatedStep) and step.for_each and reference.column):
                yield f"{written} needs for_each: and a column, as in {{{{ row.email }}}}"
        elif reference.name not in (*earlier, *DATES):
            mend = did_you_mean(reference.name, [*earlier, *DATES])
            yield f'"{reference.name}" is not an earlier step{mend}'
        elif reference.column and reference.name not in tables:
            yield f"{written} names a column, and {reference.name} is not a table"
        elif reference.shift and reference.name not in DATES:
            yield f"{written}: only {' and '.join(DATES)} can be counted from"
