"""Concurrent calls go through the gate in step, so that costly work is done once for them all.

A job is a generator. It yields `Shared` work and is sent the result, or yields None only to let
the others catch up: the same code run many times in a row takes much less time than all of it in
turn, since it stays in the processor's cache.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any, NamedTuple

from garim.errors import StoreError

type Work = Callable[[list[Any]], object]


class Shared(NamedTuple):
    """`work` is given the `items` of all who ask for it in a step, and is safe to repeat."""

    work: Work
    items: Sequence[object]


type Steps[T] = Generator[Shared | None, Any, T]


def in_step[T](jobs: Sequence[Steps[T]]) -> list[T | Exception]:
    """Return what each job returned or raised. Only the store's failure is everyone's."""
    outcomes: dict[int, T | Exception] = {}
    due: dict[int, object] = dict.fromkeys(range(len(jobs)))
    while due:
        asking: dict[Work, dict[int, Sequence[object]]] = defaultdict(dict)
        results, due = due, {}
        for index, result in results.items():
            job = jobs[index]
            try:
                step = job.throw(result) if isinstance(result, Exception) else job.send(result)
            except StopIteration as end:
                outcomes[index] = end.value
            except Exception as error:
                outcomes[index] = error
            else:
                due[index] = None
                if step:
                    asking[step.work][index] = step.items
        for work, asked in asking.items():
            due |= _shared(work, asked)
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


def _shared(work: Work, asked: Mapping[int, Sequence[object]]) -> dict[int, object]:
    """Return each job's result or error. After a failure, the work is done for each alone."""
    try:
        return dict.fromkeys(asked, work([*items for items in asked.values()]))
    except Exception as error:
        # A store that is down would keep each job waiting in turn.
        if len(asked) == 1 or isinstance(error, StoreError):
            return dict.fromkeys(asked, error)
    return {**_shared(work, {index: items}) for index, items in asked.items()}
