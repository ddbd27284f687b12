"""Memory and processor time of one live station, beside Timeflux."""

import time
from pathlib import Path

import psutil

from ..bench import Bench, Connection, compare, running

WARM_UP_S = 10


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(pid: int) -> float:
    """From the scheduler's own count, since clock ticks are too coarse for an idle process."""
    threads = (
        file for p in family(pid) for file in Path(f"/proc/{p.pid}/task").glob("*/schedstat")
    )
    return sum(int(file.read_text().split()[0]) for file in threads) / 1e9


def resident_mib(pid: int) -> float:
    return sum(process.memory_info().rss for process in family(pid)) / 2**20


def station(bench: Bench) -> None:
    """cogflow reads three devices, records, and serves one subscriber."""
    seconds = bench.scaled(40)
    graph = Path(__file__).parents[1] / "peers/timeflux.yaml"
    with (
        bench.simulator() as (folder, _),
        bench.daemon(folder) as daemon,
        running(bench.timeflux, graph) as timeflux,
    ):
        pids = [daemon.pid, timeflux.pid]
        connection = Connection(folder)
        for _second in range(WARM_UP_S):
            connection.next("state")
        start, before = time.monotonic(), [cpu_seconds(pid) for pid in pids]
        for _second in range(seconds):
            state = connection.next("state")
        elapsed = time.monotonic() - start
        used = [cpu_seconds(pid) - first for pid, first in zip(pids, before, strict=True)]
        assert state["recording"] == "on" and state["posterior"], state
        compare("resident memory", resident_mib(pids[0]), resident_mib(pids[1]), "MiB", 10)
        ours, theirs = (100 * side / elapsed for side in used)
        compare(f"share of a core over {seconds} s", ours, theirs, "%", 2)
