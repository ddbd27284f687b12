"""`cogflow infer` and `cogflow network` against pyAgrum and pgmpy."""

import json
import random
from pathlib import Path

import pyagrum as gum
import pytest
from load_sets import run
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader

READ_BY_PYAGRUM = [
    "admission_bn.net",
    "alarm.bif",
    "andes.bif",
    "asia.bif",
    "cancer.net",
    "credit_a.net",
    "hailfinder.net",
    "hepar2.bif",
    "insurance.bif",
]
ROUNDS = 5
TOLERANCE = 1e-6


def infer(cogflow: Path, model: Path | str, evidence: dict) -> dict:
    spelled = {n: e if isinstance(e, str) else ",".join(map(str, e)) for n, e in evidence.items()}
    flags = [f"--evidence={node}={finding}" for node, finding in spelled.items()]
    return json.loads(run(cogflow, "infer", "--model", model, "--json", *flags))


def possible_evidence(cogflow: Path, model: Path | str, chance: random.Random) -> dict:
    """Three hard findings, each drawn given the earlier ones, and one soft."""
    evidence: dict = {}
    marginals = infer(cogflow, model, evidence)
    soft, *hard = chance.sample(sorted(marginals), 4)
    for node in hard:
        states = marginals[node]
        evidence[node] = chance.choices(list(states), list(states.values()))[0]
        marginals = infer(cogflow, model, evidence)
    return evidence | {soft: [chance.uniform(0.1, 1) for _ in marginals[soft]]}


def assert_agrees(cogflow: Path, model: Path | str, peer_file: Path) -> None:
    network = gum.loadBN(str(peer_file))
    chance = random.Random(1)
    for _ in range(ROUNDS):
        evidence = possible_evidence(cogflow, model, chance)
        peer = gum.LazyPropagation(network)
        peer.setEvidence(evidence)
        marginals = infer(cogflow, model, evidence)
        assert set(marginals) == network.names()
        for node, states in marginals.items():
            theirs = dict(zip(network[node].labels(), peer.posterior(node).tolist(), strict=True))
            assert states == pytest.approx(theirs, abs=TOLERANCE), (node, evidence)


def test_every_network_is_covered(data):
    assert {path.name for path in (data / "networks").iterdir()} == {*READ_BY_PYAGRUM, "child.bif"}


@pytest.mark.parametrize("name", READ_BY_PYAGRUM)
def test_marginals_agree_with_pyagrum(cogflow, data, name):
    assert_agrees(cogflow, data / "networks" / name, data / "networks" / name)


def test_marginals_agree_with_pgmpy_where_state_names_defeat_pyagrum(cogflow, data):
    path = data / "networks" / "child.bif"
    peer = VariableElimination(BIFReader(path).get_model())
    chance = random.Random(1)
    for _ in range(ROUNDS):
        findings = possible_evidence(cogflow, path, chance).items()
        evidence = {node: state for node, state in findings if isinstance(state, str)}
        for node, states in infer(cogflow, path, evidence).items():
            if node not in evidence:
                factor = peer.query([node], evidence, show_progress=False)
                theirs = dict(zip(factor.state_names[node], factor.values, strict=True))
                assert states == pytest.approx(theirs, abs=TOLERANCE), (node, evidence)


@pytest.mark.parametrize("model", ["default", "paper"])
@pytest.mark.parametrize("extension", ["net", "bif"])
def test_pyagrum_reads_what_cogflow_writes(cogflow, tmp_path, model, extension):
    path = tmp_path / f"{model}.{extension}"
    path.write_text(run(cogflow, "network", "--model", model, "--format", extension))
    assert_agrees(cogflow, model, path)
