"""The events of a command, from this process or from one of its own. Closing either stream stops the command."""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator
from typing import Any

from . import _native
from ._errors import Error, RunError

Events = Generator[tuple[str, Any], None, None]

# A run saves its folder well within this.
SECONDS_TO_STOP = 1.5

# The child imports what its parent would, and nothing from the working directory that the parent would not.
CHILD = "import sys; sys.path[:] = sys.argv[1:]; from ringlab._events import serve; serve()"


def of_this_process(arguments: list[str], rings: list[str]) -> Events:
    under_way = _native.Call(arguments, rings)
    try:
        while (event := under_way.next())[0] != "end":
            yield event
    except Error:
        raise
    except BaseException:
        under_way.stop()
        deadline = time.monotonic() + SECONDS_TO_STOP
        with contextlib.suppress(Error):
            while time.monotonic() < deadline and under_way.next()[0] != "end":
                pass
        raise


def of_a_child_process(arguments: list[str], rings: list[str]) -> Events:
    """Rust ends a process that is refused memory, and cannot cancel a thread. A child can be lost, or killed."""
    command, pipe = [sys.executable, "-c", CHILD, *map(str, sys.path)], subprocess.PIPE
    # In a session of its own, the child hears of Ctrl-C only from its parent.
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, start_new_session=True) as child,
    ):
        assert child.stdin and child.stdout
        try:
            pickle.dump((arguments, rings), child.stdin)
            child.stdin.flush()
            while (event := pickle.load(child.stdout))[0] != "end":
                yield event
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            status = child.wait()
            errors.seek(0)
            words = errors.read().decode(errors="replace").strip().removeprefix("error: ")
            raise RunError(words or f"the command was ended with status {status}, perhaps for lack of memory") from None
        finally:
            try:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.communicate(b"stop", SECONDS_TO_STOP)
            finally:
                child.kill()
    if event[1] is not None:
        raise event[1]


def serve() -> None:
    """Runs the command that is on stdin, until anything more arrives there or the parent is gone."""
    arguments, rings = pickle.load(sys.stdin.buffer)
    listener = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
    listener.start()

    def send(event: tuple[str, Any]) -> None:
        pickle.dump(event, sys.stdout.buffer)
        sys.stdout.buffer.flush()

    try:
        with contextlib.closing(of_this_process(arguments, rings)) as events:
            for event in events:
                if not listener.is_alive():
                    return
                send(event)
    except Error as error:
        send(("end", error))
    else:
        send(("end", None))
