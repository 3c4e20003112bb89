"""Running judges side by side, on asyncio or Trio."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import anyio

T = TypeVar("T")


async def gather(calls: Sequence[Callable[[], Awaitable[T]]]) -> list[T]:
    """Every call's result, in order. The first to raise cancels the rest, and its error is raised as itself."""
    results: dict[int, T] = {}
    errors: list[Exception] = []

    async def run(position: int) -> None:
        try:
            results[position] = await calls[position]()
        except anyio.get_cancelled_exc_class():
            # A task group takes a task that cancels itself for one that finished.
            group.cancel_scope.cancel()
            raise
        except Exception as error:
            errors.append(error)
            group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        for position in range(len(calls)):
            group.start_soon(run, position)
    if errors:
        raise errors[0]
    if len(results) < len(calls):
        raise anyio.get_cancelled_exc_class()
    return [results[position] for position in range(len(calls))]
