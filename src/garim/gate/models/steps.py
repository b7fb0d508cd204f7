"""Concurrent calls go through the gate in step, so that costly work is done once for them all.

A job is a generator. It yields `Shared` work and is sent the result, or yields None only to let
the others catch up: the same code run many times in a row takes much less time than all of it in
turn, since it stays in the processor's cache.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple

Work = Callable[[list[Any]], object]


class Shared(NamedTuple):
    """`work` is called once, with the `items` of every job that asks for it in this step."""

    work: Work
    items: Sequence[object]


type Steps[T] = Generator[Shared | None, Any, T]


def in_step[T](jobs: Sequence[Steps[T]]) -> list[T | Exception]:
    """Return what each job returned or raised. Shared work that fails, fails all who share it."""
    outcomes: dict[int, T | Exception] = {}
    due: dict[int, object] = dict.fromkeys(range(len(jobs)))
    while due:
        asking: dict[Work | None, list[int]] = defaultdict(list)
        items: dict[Work, list[object]] = defaultdict(list)
        for index, result in due.items():
            job = jobs[index]
            try:
                step = job.throw(result) if isinstance(result, Exception) else job.send(result)
            except StopIteration as end:
                outcomes[index] = end.value
            except Exception as error:
                outcomes[index] = error
            else:
                asking[step.work if step else None].append(index)
                if step:
                    items[step.work] += step.items
        due = {}
        for work, indexes in asking.items():
            due |= dict.fromkeys(indexes, work and _outcome(work, items[work]))
    return [outcomes[index] for index in range(len(jobs))]


def alone[T](job: Steps[T]) -> T:
    """Run one job to its end."""
    (outcome,) = in_step([job])
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def one_step[T](function: Callable[..., T], *arguments: object) -> Steps[T]:
    """Make a job of a call that shares nothing."""
    yield None
    return function(*arguments)


def _outcome(work: Work, items: list[object]) -> object:
    try:
        return work(items)
    except Exception as error:
        return error
