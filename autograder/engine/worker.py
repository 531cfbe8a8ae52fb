"""A worker process: runs one job at a time for the pool. Students' code never runs here."""

import errno
import gc
import logging
import queue
import socket
import sys
import traceback
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from pathlib import Path

from autograder.engine.cores import keeping_to
from autograder.engine.jobs import Jobs
from autograder.errors import CourseError, GivingWay, Held
from autograder.sandbox.confining.scratch import no_room


def main() -> None:
    to_pool, to_parent, base = sys.argv[1:]
    connection = Connection(int(to_pool))

    def spend(seconds: float) -> None:
        connection.send(float(seconds))
        if not connection.recv():
            raise GivingWay

    jobs = Jobs(socket.socket(fileno=int(to_parent)), Path(base), spend)
    # Most of its objects are the syntax trees in its caches, which are not worth a look after each cell.
    gc.set_threshold(20_000)
    # The process that sent the job knows where logs go, so they travel with the reply.
    logged: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    logging.getLogger("autograder").addHandler(QueueHandler(logged))
    try:
        while True:
            job, args, kwargs, core = connection.recv()
            try:
                with keeping_to(core):
                    reply = True, getattr(jobs, job)(*args, **kwargs)
            except (CourseError, GivingWay, Held) as error:
                reply = False, error
            except Exception as error:
                reply = False, _in_words(error, job)
            connection.send((*reply, [logged.get() for _ in range(logged.qsize())]))
    except (EOFError, ConnectionError):
        return


def _in_words(error: Exception, job: str) -> Exception:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return no_room(error.strerror)
    logging.getLogger(__name__).error("bvkit itself failed in the job %s.", job, exc_info=error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{error!r} at {Path(place.filename).name}:{place.lineno}"
    return Held(f"The grader itself failed: {cause}. Grade again.")
