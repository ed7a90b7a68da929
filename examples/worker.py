"""A queue worker: python3 worker.py QUEUE, with DUELINE_URL and DUELINE_TOKEN set. It needs clients/python."""

import os
import sys

from dueline import Dueline, Worker
from dueline.models import Leased


def add_up(request: Leased) -> object:
    """Your own work goes here. A request can come twice, so doing it twice must do no harm."""
    return sum(request["payload"]["amounts"])


with Dueline(os.environ["DUELINE_URL"], os.environ["DUELINE_TOKEN"]) as dueline:
    worker = Worker(dueline, sys.argv[1], add_up)
    worker.stop_on_signals()
    worker.run()
