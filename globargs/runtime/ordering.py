"""Keeping host accesses in order with launches on any queue, and storage alive until both end.

A host access waits for everything enqueued before it, and a launch for the latest host access.
Launches do not wait for each other, beyond what their queue and `wait_for` say.
"""

import _thread
import ctypes
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence

import pyopencl as cl

Command = Callable[[cl.CommandQueue, Sequence[cl.Event]], cl.Event]
"""Enqueues something after the given events. It owns the host memory that it uses."""

_FEWEST_PRUNED = 64
_POLL_SECONDS = 0.02


class Order:
    """The unfinished commands of one program on one device. Callers hold the program's lock."""

    def __init__(self) -> None:
        self.settled: cl.CommandQueue | None = None
        """An in-order queue that is already behind the latest host access. A launch on it need
        not come through `launch`: it only has to replace `latest`."""
        self.latest: cl.Event | None = None
        self._launches: list[cl.Event] = []
        self._prune_at = _FEWEST_PRUNED
        self._access: cl.Event | None = None
        self._held: deque[tuple[cl.Event, object]] = deque()

    def launch(
        self, queue: cl.CommandQueue, wait_for: Iterable[cl.Event] | None, command: Command
    ) -> cl.Event:
        self._unsettle()
        event = self.latest = command(queue, self._after(wait_for))
        if not queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE:
            self.settled = queue
        return event

    def access(
        self,
        queue: cl.CommandQueue,
        wait_for: Iterable[cl.Event] | None,
        commands: Iterable[Command],
    ) -> cl.Event:
        """Runs commands one after another, with the globals to themselves."""
        launches = self._flushed_launches()
        after = [*self._after(wait_for), *launches]
        for command in [*commands] or [_marker]:
            self._access = command(queue, after)
            self._held.append((self._access, command))
            after = [self._access]
        self._held.extend((event, None) for event in launches)
        self._launches = []
        queue.flush()
        return after[0]

    def hold(self, thing: object) -> None:
        """Keeps something alive until the launches so far have ended."""
        self._held.extend((event, thing) for event in self.unfinished())

    def unfinished(self) -> list[cl.Event]:
        held = [event for event, _ in self._held if _is_running(event)]
        return list({id(event): event for event in held + self._flushed_launches()}.values())

    def _after(self, wait_for: Iterable[cl.Event] | None) -> list[cl.Event]:
        while self._held and not _is_running(self._held[0][0]):
            self._held.popleft()
        if self._access is not None and not _is_running(self._access):
            self._access = None
        return [*(wait_for or ()), *([self._access] if self._access is not None else ())]

    def _unsettle(self) -> None:
        if self.latest is not None:
            self._launches.append(self.latest)
        self.settled = self.latest = None
        if len(self._launches) >= self._prune_at:
            self._launches = [*filter(_is_running, self._launches)]
            self._prune_at = max(_FEWEST_PRUNED, 2 * len(self._launches))

    def _flushed_launches(self) -> list[cl.Event]:
        """A command that was never flushed may never start, whoever waits for it."""
        self._unsettle()
        self._launches = [*filter(_is_running, self._launches)]
        for queue in {event.command_queue for event in self._launches}:
            queue.flush()
        return self._launches


def retire(order: Order, *things: object) -> None:
    """Lets go of things once the commands have ended, without making the caller wait."""
    if events := order.unfinished():
        held = (order, things)
        try:
            # `threading` takes locks, which is unsafe wherever the garbage collector may run.
            _thread.start_new_thread(_outlast, (events, held))
        except RuntimeError:  # The interpreter is exiting, so nothing need ever be freed.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(held))


def _outlast(events: list[cl.Event], held: object) -> None:
    # A thread that is blocked inside the driver when Python exits would abort the process.
    for event in events:
        while _is_running(event):
            time.sleep(_POLL_SECONDS)


def _is_running(event: cl.Event) -> bool:
    return event.command_execution_status > cl.command_execution_status.COMPLETE


def _marker(queue: cl.CommandQueue, after: Sequence[cl.Event]) -> cl.Event:
    return cl.enqueue_marker(queue, wait_for=after)
