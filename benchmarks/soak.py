"""Many requests under mixed faults: no exception, and flat memory, threads and sockets.

    pip install psutil
    python benchmarks/soak.py

Several advisors, each with one long-lived client, ask a loopback server that fails three times
in ten. Only requests that are really sent count, not the calls skipped during a pause.

With glibc it starts itself again under MALLOC_ARENA_MAX=1. Otherwise each thread gets a heap of its
own, and the gaps in those grow by a few MiB, which would hide a leak of that size.
"""

import argparse
import ctypes
import gc
import logging
import os
import platform
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil
from gates import require
from stub_server import stub_server

import warcoach
from warcoach.adapters.llm import Budget, LocalLedger, connect

STAGES = 10
MOST_GROWTH_MIB = 3
MOST_BLOCK_GROWTH = 1.01
HAS_GLIBC = platform.libc_ver()[0] == "glibc"
CONTRACT = warcoach.load_contract("warcraft")


class Bot:
    def __init__(self, url, ledger, strays):
        self.llm = connect("chat", base_url=url, api_key="soak-test-key", budget=ledger)
        self.advisor = warcoach.Advisor(self.llm, CONTRACT, 20, 0.5, latency=0)
        self.ledger, self.strays, self.now = ledger, strays, 0

    def observe(self):
        options = {"priority": ["hpea", "hhou"]}
        return warcoach.Observation({"minute": self.now // 60}, options, {"workers": 9}, "human")

    def play_until(self, requests):
        while self.ledger.used.requests < requests:
            self.now += 20
            self.advisor.tick(self.now, self.observe)
            # A stray exception is absorbed, and reported in these words.
            if "the client has a bug" in (failure := self.advisor.status().last_failure or ""):
                self.strays.append(failure)


def usage():
    gc.collect()
    # glibc keeps freed pages. They are no leak, so have them given back first.
    if HAS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
    process = psutil.Process()
    handles = process.num_handles() if psutil.WINDOWS else process.num_fds()
    return (
        process.memory_info().rss / 2**20,
        sys.getallocatedblocks(),
        threading.active_count(),
        handles,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--bots", type=int, default=16)
    options = parser.parse_args()
    if HAS_GLIBC and os.environ.get("MALLOC_ARENA_MAX") != "1":
        os.execve(sys.executable, sys.orig_argv, {**os.environ, "MALLOC_ARENA_MAX": "1"})
    logging.getLogger("warcoach").setLevel(logging.ERROR)
    strays, rows, ledger = [], [], LocalLedger(Budget())
    threading.excepthook = lambda crash: strays.append(repr(crash.exc_value))
    with stub_server(faults=True) as url:
        at_rest = usage()[2:]
        bots = [Bot(url, ledger, strays) for _ in range(options.bots)]
        print("requests  memory MiB  Python blocks  threads  open files and sockets")
        with ThreadPoolExecutor(len(bots)) as pool:
            for stage in range(1, STAGES + 1):
                goal = options.requests * stage // STAGES
                list(pool.map(Bot.play_until, bots, [goal] * len(bots)))
                time.sleep(0.2)
                rows.append(usage())
                print(
                    "{:8}{:12.1f}{:15}{:9}{:8}".format(ledger.used.requests, *rows[-1]), flush=True
                )
        totals = Counter()
        for bot in bots:
            status = bot.advisor.status().to_dict()
            totals.update({key: status[key] for key in ("asked", "ok", "failed", "timeouts")})
            bot.advisor.close()
            bot.llm.close()
        time.sleep(0.2)
        left = [after - before for after, before in zip(usage()[2:], at_rest, strict=True)]
    growth = rows[-1][0] - rows[1][0]
    print(f"decisions: {dict(totals)}")
    print(f"exceptions: {len(strays)} {strays[:3]}")
    print(f"memory since the second stage: {growth:+.1f} MiB")
    print(f"left after close: {left[0]} threads, {left[1]} files and sockets")
    # A bot has its own thread and its connection's. A request that is held open for a cold model
    # has two more.
    crowded = any(
        now > rest + 4 * len(bots)
        for row in rows
        for now, rest in zip(row[2:], at_rest, strict=True)
    )
    require(
        {
            "no exception escapes": not strays,
            f"resident memory grows by at most {MOST_GROWTH_MIB} MiB": growth <= MOST_GROWTH_MIB,
            "Python's memory blocks are flat": rows[-1][1] <= MOST_BLOCK_GROWTH * rows[1][1],
            "threads and sockets do not pile up": not crowded,
            "nothing is left after closing": max(left) <= 0,
        }
    )


if __name__ == "__main__":
    main()
