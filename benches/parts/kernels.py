"""Inner loops, timed inside each program. Both sides get the same input and must agree."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyagrum

from ..bench import Bench, compare, finish
from ..peers.estimator import SENSOR_NODES, band_powers

# Each side repeats its pass for this long, so that both can outlast a slow spell of the machine.
TIMING_S = 2.0
Evidence = dict[str, int]


def best_us(work: Callable[[Any], object], cases: list[Any]) -> float:
    """Microseconds a case, in the fastest of several passes, as the probe times itself."""
    passes: list[float] = []
    while sum(passes) < TIMING_S:
        start = time.perf_counter()
        for case in cases:
            work(case)
        passes.append(time.perf_counter() - start)
    return min(passes) / len(cases) * 1e6


def probe(bench: Bench, kernel: str, **job: Any) -> tuple[float, list[float]]:
    """The Rust side's microseconds a case, and its answer to the last case."""
    folder = bench.folder()
    (folder / "job").write_text(json.dumps({"seconds": TIMING_S, **job}))
    finish(bench.probe, kernel, folder / "job", stdout=folder / "result")
    micros, answer = json.loads((folder / "result").read_text())
    return micros, answer


def race(
    bench: Bench, work: str, path: Path, cases: list[Evidence], targets: list[str], goal: float
) -> None:
    """Against the faster of pyAgrum's two junction-tree engines.

    The cases all observe the same nodes, which lets pyAgrum keep its tree between them.
    """
    ours, answer = probe(bench, "infer", network=str(path), cases=cases, targets=targets)
    network = pyagrum.loadBN(str(path))
    times = []
    for engine in (pyagrum.LazyPropagation(network), pyagrum.ShaferShenoyInference(network)):
        engine.setNumberOfThreads(1)
        engine.setTargets(set(targets))
        engine.setEvidence(cases[0])

        def marginals(evidence: Evidence, engine: Any = engine) -> list[Any]:
            for node, state in evidence.items():
                engine.chgEvidence(node, state)
            return [engine.posterior(node) for node in targets]

        times.append(best_us(marginals, cases))
        expected = np.concatenate([table.toarray() for table in marginals(cases[-1])])
        np.testing.assert_allclose(answer, expected, atol=1e-6)
    compare(work, ours, min(times), "µs", goal)


def inference(bench: Bench) -> None:
    """New levels of the three sensors in, the marginal of `observed` out."""
    levels = np.random.default_rng(1).integers(3, size=(bench.scaled(2000), 3)).tolist()
    cases = [dict(zip(SENSOR_NODES, case, strict=True)) for case in levels]
    race(bench, "one step on `paper`", bench.paper_network(), cases, ["observed"], 30)


def networks(bench: Bench) -> None:
    """Evidence on a fifth of the nodes, drawn from the network itself so that it is possible."""
    for name, count in [("alarm", 200), ("insurance", 100), ("hepar2", 100), ("andes", 20)]:
        path = Path(os.environ["COGFLOW_DATA"]) / f"networks/{name}.bif"
        network = pyagrum.loadBN(str(path))
        nodes = sorted(network.names())
        observed = np.random.default_rng(1).choice(nodes, len(nodes) // 5, replace=False).tolist()
        pyagrum.initRandom(1)
        draws, _ = pyagrum.generateSample(network, bench.scaled(count), with_labels=False)
        cases = draws[observed].astype(int).to_dict("records")
        race(bench, f"all marginals of {name}", path, cases, nodes, 3)


def spectrum(bench: Bench) -> None:
    """One second at 512 Hz to five band powers."""
    seconds = np.arange(512) / 512
    noise = np.random.default_rng(1).normal(size=(bench.scaled(1000), 512))
    windows = list(noise + 20 * np.sin(2 * np.pi * 10 * seconds))
    ours, answer = probe(bench, "spectrum", cases=[window.tolist() for window in windows])
    # The two scale power differently, so only the strongest band can be compared.
    assert np.argmax(answer) == np.argmax(band_powers(windows[-1])) == 2
    compare("spectrum and bands of one window", ours, best_us(band_powers, windows), "µs", 10)
