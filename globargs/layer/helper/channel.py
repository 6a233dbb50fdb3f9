"""Byte strings between processes that stay: each is sent after its length. See also worker.c."""

import contextlib
import os
from collections.abc import Callable


class Closed(Exception):
    """The other process has ended."""


def send(descriptor: int, data: bytes) -> None:
    try:
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(len(data).to_bytes(8, "little") + data)
    except ConnectionError:
        raise Closed from None


def receive(descriptor: int) -> bytes:
    return _read(descriptor, int.from_bytes(_read(descriptor, 8), "little"))


def _read(descriptor: int, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        if not (piece := os.read(descriptor, min(size - len(data), 1 << 20))):
            raise Closed
        data += piece
    return bytes(data)


def enter(folder: bytes) -> None:
    """Takes the asker's working directory. If that is gone, no file is found there either."""
    try:
        os.chdir(folder)
    except OSError:
        os.chdir("/")


class Child:
    """Calls a function in a process of its own, which stays until the function crashes it."""

    def __init__(self, work: Callable[[bytes], bytes]) -> None:
        self._work = work
        self._process = self._questions = self._answers = 0

    @property
    def is_running(self) -> bool:
        return bool(self._process)

    def ask(self, question: bytes) -> bytes:
        """Empty if it crashed. It works in our working directory."""
        if not self._process:
            self._start()
        try:
            send(self._questions, os.fsencode(os.getcwd()))
            send(self._questions, question)
            return receive(self._answers)
        except Closed:
            os.close(self._questions)
            os.close(self._answers)
            os.waitpid(self._process, 0)
            self._process = 0
            return b""

    def _start(self) -> None:
        (questions, self._questions), (self._answers, answers) = os.pipe(), os.pipe()
        self._process = os.fork()
        if not self._process:
            try:
                # Whoever reads our streams must see their end when we go.
                os.dup2(questions, 0)
                os.close(self._questions)
                self._serve(questions, answers)
            finally:
                os._exit(0)
        os.close(questions)
        os.close(answers)

    def _serve(self, questions: int, answers: int) -> None:
        with contextlib.suppress(Closed):
            while True:
                enter(receive(questions))
                answer = self._work(receive(questions))
                os.chdir("/")
                send(answers, answer)
