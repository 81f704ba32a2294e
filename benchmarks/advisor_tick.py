"""What `Advisor.tick` costs a game: when idle, and against a server that never answers."""

import logging
import socket
import time
import timeit

from gates import require

import warcoach

CONTRACT = warcoach.load_contract("warcraft")
PACED_TICKS = 20_000
MOST_EMPTY_CALLS = 10
TIMEOUT = 0.25


def observe() -> warcoach.Observation:
    return warcoach.Observation(
        facts={f"fact {number}": {"count": number, "state": "fine"} for number in range(20)},
        options={"priority": ["hpea", "hhou", "hbar", "hfoo"]},
        totals={"workers": 16},
    )


class Empty:
    def tick(self, game_seconds: float, observe: object) -> None:
        pass


def nanoseconds_per_tick(subject: object) -> float:
    names = {"subject": subject, "observe": observe}
    timer = timeit.Timer("subject.tick(1.0, observe)", timer=time.thread_time, globals=names)
    return min(timer.repeat(repeat=7, number=200_000)) / 200_000 * 1e9


def main() -> None:
    logging.disable(logging.WARNING)
    # The kernel accepts connections for a listening socket, and nobody ever reads them.
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as hung:
        url = f"http://127.0.0.1:{hung.getsockname()[1]}/v1"
        llm = warcoach.connect("chat", base_url=url, model="any")
        empty, claims = nanoseconds_per_tick(Empty()), {}
        print(f"empty method call: {empty:.0f} ns")
        for label, client in (("plan in force", warcoach.connect("fake")), ("in flight", llm)):
            with warcoach.Advisor(client, CONTRACT) as advisor:
                advisor.tick(0.0, observe)
                time.sleep(0.5)
                idle = nanoseconds_per_tick(advisor)
                print(f"idle tick, {label}: {idle:.0f} ns, {idle / empty:.1f} empty calls")
                claims[f"an idle tick is cheap, {label}"] = idle <= MOST_EMPTY_CALLS * empty

        costs = []
        with warcoach.Advisor(llm, CONTRACT, timeout=TIMEOUT) as advisor:
            for tick in range(PACED_TICKS):
                started = time.perf_counter()
                advisor.tick(tick * 0.2, observe)
                costs.append((time.perf_counter() - started) * 1e3)
                time.sleep(0.001)
            status = advisor.status()
    costs.sort()
    print(
        f"hung server, {PACED_TICKS:,} ticks, {status.asked} requests, {status.failed} failed: "
        f"median {costs[len(costs) // 2]:.4f} ms, p99.9 {costs[int(len(costs) * 0.999)]:.3f} ms, "
        f"worst {costs[-1]:.3f} ms"
    )
    # A tick that waited for the server would take the whole timeout.
    require(claims | {"no tick waits for the server": costs[-1] < 1e3 * TIMEOUT / 2})


if __name__ == "__main__":
    main()
