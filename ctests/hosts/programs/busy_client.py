"""One of the two ranks that server.py starts: events arrive while it is inside blocking calls."""

import os
import sys

import pmix

CODE, ROUNDS = 7001, 50
arrived = []


def check(what, got, wanted=pmix.PMIX_SUCCESS):
    if got != wanted:
        sys.exit(f"client: {what} gave {got}, wanted {wanted}")


def handler(reference, code, source, details, results):
    arrived.append(source["rank"])
    return pmix.PMIX_EVENT_ACTION_COMPLETE, []


client = pmix.PMIxClient()
status, me = client.init([])
check("init", status)
check("register_event_handler", client.register_event_handler([CODE], [], handler)[0])
check("fence", client.fence([], []))
for _ in range(ROUNDS):
    check("notify_event", client.notify_event(CODE, me, pmix.PMIX_RANGE_LOCAL, []))
    check("fence", client.fence([], []))
check("events", sorted(arrived), [0] * ROUNDS + [1] * ROUNDS)
check("finalize", client.finalize([]))
os.write(1, f"client {me['rank']} done\n".encode())
