"""Lets threads share work whose cost is mostly fixed, such as a round trip or a write to disk."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Coalescer(Generic[_Item, _Result]):
    """Serves items in groups: those that arrive while one is being served make up the next.

    Nobody waits for more to arrive. `serve` always starts after its items arrived, so whatever it
    reads is as fresh as if each had been served alone.
    """

    def __init__(self, serve: Callable[[Sequence[_Item]], Sequence[_Result]]) -> None:
        self._serve = serve
        self._waiting: list[tuple[_Item, Future[_Result]]] = []
        self._is_serving = False
        self._changed = threading.Condition()

    def result_for(self, item: _Item) -> _Result:
        """Wait for an item to be served, and give its result. If `serve` raises, its whole group does."""
        mine: Future[_Result] = Future()
        with self._changed:
            self._waiting.append((item, mine))
            self._changed.wait_for(lambda: mine.done() or not self._is_serving)
            if mine.done():
                return mine.result()
            group, self._waiting, self._is_serving = self._waiting, [], True
        try:
            results = list(zip(group, self._serve([each for each, _ in group]), strict=True))
        except BaseException as error:
            for _, future in group:
                future.set_exception(error)
        else:
            for (_, future), result in results:
                future.set_result(result)
        with self._changed:
            self._is_serving = False
            self._changed.notify_all()
        return mine.result()
