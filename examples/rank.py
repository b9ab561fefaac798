"""A rank on python3-pmix: it greets its neighbour, then handles an event of its own.

    with-pmix mpirun -n 2 /usr/bin/python3 rank.py
"""

import queue
import sys
from typing import Any

import pmix

CHECKPOINT = 7001  # positive event codes belong to the application
events: queue.Queue[int] = queue.Queue()


def check(status: int) -> None:
    if status != pmix.PMIX_SUCCESS:
        sys.exit(f"PMIx status {status}")


def on_event(handler: int, code: int, source: Any, info: Any, results: Any) -> tuple[int, list[Any]]:
    events.put(code)
    return pmix.PMIX_EVENT_ACTION_COMPLETE, []


def get(rank: int, key: str) -> Any:
    status, value = client.get({"nspace": me["nspace"], "rank": rank}, key, [])
    check(status)
    return value["value"]


client = pmix.PMIxClient()
status, me = client.init([])
check(status)
size = get(pmix.PMIX_RANK_WILDCARD, pmix.PMIX_JOB_SIZE)

check(client.put(pmix.PMIX_GLOBAL, "greeting", {"value": f"hello from {me['rank']}", "val_type": pmix.PMIX_STRING}))
check(client.commit())
check(client.fence([], []))
greeting = get((me["rank"] + 1) % size, "greeting")
check(client.fence([], []))

status, _ = client.register_event_handler([CHECKPOINT], [], on_event)
check(status)
check(client.notify_event(CHECKPOINT, me, pmix.PMIX_RANGE_PROC_LOCAL, []))
sys.stdout.write(f"rank {me['rank']}: {greeting}, event {events.get(timeout=10)}\n")
check(client.finalize([]))
