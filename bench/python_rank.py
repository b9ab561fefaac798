"""python_rank.py MILLISECONDS: the rank of width.python. It times calls through python3-pmix."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pmix


def check(sound: bool, what: str) -> None:
    if not sound:
        print("WRONG", what, flush=True)
        os._exit(3)


def report(name: str, operation: Callable[[], bool]) -> None:
    began, count = time.perf_counter_ns(), 0
    while (spent := time.perf_counter_ns() - began) < int(sys.argv[1]) * 1e6 or not count:
        check(operation(), f"{name} gave a wrong result")
        count += 1
    print(f"RESULT width.python:{name} ns {spent / count:.2f} -1 {count}", flush=True)


def get() -> bool:
    status, value = client.get({"nspace": me["nspace"], "rank": pmix.PMIX_RANK_WILDCARD}, pmix.PMIX_JOB_SIZE, [])
    return bool(status == 0 and value["value"] == 1)


def exchange() -> bool:
    put = client.put(pmix.PMIX_GLOBAL, "yard.endpoint", {"value": "address", "val_type": pmix.PMIX_STRING})
    return [put, client.commit(), client.fence([], [])] == [0, 0, 0]


def publish() -> bool:
    return bool(client.publish([{"key": "yard.name", "value": "port", "val_type": pmix.PMIX_STRING, "flags": 0}]) == 0)


check(os.environ["YARD_RANK_LIB"] in Path("/proc/self/maps").read_text(), "Python loaded another libpmix")
client = pmix.PMIxClient()
status, me = client.init([])
check(status == 0, f"init returned {status}")
for operation in get, exchange, publish:
    report(operation.__name__, operation)
client.finalize([])
