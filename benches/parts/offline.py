"""An hour of three sensors, from CSV files to posteriors."""

from ..bench import Bench, compare, finish, peer

ROUNDS = 3


def hour(bench: Bench) -> None:
    """The best of three runs on each side."""
    seconds = bench.scaled(3600)
    folder, network = bench.folder(), bench.paper_network()
    (session,) = bench.record(seconds).rglob("*.mcap")
    finish(bench.cogflow, "export", session, "--format", "csv", "-o", folder / "csv")
    inputs = [word for s in ("eeg", "gsr", "ppg") for word in (f"--{s}", f"{folder}/csv/{s}.csv")]

    ours, theirs = [], []
    for number in range(ROUNDS):
        imported = folder / f"{number}.mcap"
        first = finish(bench.cogflow, "import", *inputs, "-o", imported)
        second = finish(bench.cogflow, "replay", imported, stdout=folder / "ours")
        ours.append((first.seconds + second.seconds, first.seconds, second.seconds))
        cost = finish(*peer("offline"), network, folder / "csv", stdout=folder / "theirs")
        theirs.append((cost.seconds, float(cost.stderr.split()[-1])))
        for output in (second.stdout, cost.stdout):
            assert len(output.read_text().splitlines()) >= seconds - 1, output

    total, importing, replaying = min(ours)
    whole, without_imports = min(theirs)
    work = f"{seconds} s of CSV to posteriors (import {importing:.2f} s, replay {replaying:.2f} s)"
    compare(work, total, whole, "s", 30)
    compare("the same, leaving out Python's imports", total, without_imports, "s", 30)
