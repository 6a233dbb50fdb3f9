"""Recursion on a stack of our own, since calls, types and constants can nest very deeply."""

from collections.abc import Generator
from typing import Any, TypeVar

_T = TypeVar("_T")
Nested = Generator[Any, Any, _T]
"""A recursive function that yields its recursive calls, for `run` to make."""


class TooDeep(Exception):
    pass


def run(call: Nested[_T], most: float = float("inf")) -> _T:
    stack = [call]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as done:
            stack.pop()
            result = done.value
        if len(stack) > most:
            raise TooDeep
    return result  # type: ignore[no-any-return]
