"""The daemon against jsonschema, Python's mcap, netcat, systemd's tools and other users."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import jsonschema
import pytest
from live import PATIENCE_S, Client, eventually, running, simulated
from mcap.reader import make_reader

ROOT = Path(__file__).parent.parent
NOBODY = 65534
TOPICS = ["state", "change", "samples", "beats", "events"]


def read_mcap(path):
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        messages = [(channel.topic, message.data) for _, channel, message in reader.iter_messages()]
        assert reader.get_summary().statistics.message_count == len(messages)
    return messages


def test_real_output_follows_the_schema_and_pythons_mcap_reads_the_sessions(cogflow, tmp_path):
    with simulated(cogflow, tmp_path) as config:
        run = [cogflow, "run", "--config", config, "--socket", tmp_path / "s"]
        with running(run) as daemon:
            client = Client(tmp_path / "s")
            client.request("subscribe", topics=TOPICS)
            closed = Path(client.request("start_session", participant="P1", iq=100)["file"])
            client.request("set_context", difficulty="medium")
            client.request("baseline")
            now = client.wait_for("change")["t"]
            client.wait_for("beat")
            client.request("mark", label="x", data={"n": 1})
            client.request("label", state="flow", to=now, ratings={"flow": 4}, **{"from": now - 2})
            client.request("answer", correct=True, response_s=1.5)
            client.request("summary")
            client.request("status")
            client.request("stop_session")
            client.request("stop_session")
            crashed = Path(client.request("start_session", participant="P2")["file"])
            netcat = ["bash", "-c", 'nc -dU "$0" | head -n 4', tmp_path / "s"]
            assert json.loads(subprocess.check_output(netcat).splitlines()[3])["type"] == "state"
            daemon.kill()
        with running(run):
            eventually(lambda: crashed.read_bytes().endswith(b"\x89MCAP0\r\n"))

    for flags, lines in ([], client.received), (["--requests"], client.sent):
        schema = json.loads(subprocess.check_output([cogflow, "schema", *flags]))
        validator = jsonschema.Draft202012Validator(schema)
        validator.check_schema(schema)
        # Raw samples are many and all alike.
        samples = [line for line in lines if "values" in line]
        for line in [line for line in lines if "values" not in line] + samples[:30]:
            validator.validate(line)
        assert not validator.is_valid({"type": "state", "cmd": "dance"})
    kinds = {message["type"] for message in client.received}
    assert kinds == {"hello", "state", "change", "samples", "beat", "event", "reply"}

    states = [json.loads(data) for topic, data in read_mcap(closed) if topic == "/states"]
    heard = [message for message in client.received if message["type"] == "state"]
    assert states == [state for state in heard if state["participant"] == "P1"]
    assert {"/eeg/wire", "/ppg/wire", "/states"} <= {topic for topic, _ in read_mcap(crashed)}


def test_socket_activation_serves_the_connection_that_started_it(cogflow, tmp_path):
    path = tmp_path / "s"
    run = [cogflow, "run", "--eeg", tmp_path / "eeg", "--data-dir", tmp_path]
    with running(["systemd-socket-activate", "--listen", path, *run]):
        Client(path).wait_for("state")
    assert path.exists(), "the socket is systemd's to remove"


@pytest.mark.parametrize("folder", ["systemd", "systemd/user"])
def test_units_pass_systemd_analyze(cogflow, tmp_path, folder):
    units = []
    for unit in "cogflow.service", "cogflow.socket":
        text = (ROOT / folder / unit).read_text()
        units.append(tmp_path / unit)
        units[-1].write_text(text.replace("/usr/bin/cogflow", str(cogflow)))
    scope = "--user" if folder.endswith("user") else "--system"
    result = subprocess.run(
        ["systemd-analyze", "verify", scope, "--man=no", *units],
        capture_output=True,
        text=True,
        env={**os.environ, "XDG_RUNTIME_DIR": str(tmp_path)},
    )
    # It only warns of unknown keys.
    assert (
        result.returncode,
        [line for line in result.stderr.splitlines() if "cogflow" in line],
    ) == (0, [])


@pytest.mark.parametrize(
    ("access", "codes"),
    [
        ("", []),
        ("group = 'nogroup'", [None, None, "forbidden", "forbidden"]),
        ("group = 'nogroup'\nraw_signals = true", [None, None, None, "forbidden"]),
        ("group = 'nogroup'\nsession_control = true", [None, None, "forbidden", None]),
    ],
)
def test_another_user_gets_only_what_the_config_grants(cogflow, access, codes):
    requests = [
        {"cmd": "mark", "label": "x"},
        {"cmd": "set_context", "difficulty": "low"},
        {"cmd": "subscribe", "topics": ["samples"]},
        {"cmd": "stop_session"},
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        config = folder / "c.toml"
        config.write_text(
            f"socket = 's'\ndata_dir = 'd'\n[access]\n{access}\n[[station]]\nname = 'a'"
        )
        with running([cogflow, "run", "--config", config]):
            Client(folder / "s").wait_for("hello")
            netcat = subprocess.run(
                ["bash", "-c", 'grep -m 4 reply < <(nc -U "$0"); kill 0', folder / "s"],
                input="".join(json.dumps(request) + "\n" for request in requests),
                capture_output=True,
                text=True,
                user=NOBODY,
                group=NOBODY,
                extra_groups=[],
                start_new_session=True,
                timeout=PATIENCE_S,
            )
    assert [json.loads(line).get("code") for line in netcat.stdout.splitlines()] == codes
    assert codes or "Permission denied" in netcat.stderr


def test_a_session_on_a_nearly_full_then_full_disk_says_so_and_survives(cogflow, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount_and_run = 'mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"'
    run = [
        cogflow,
        "run",
        "--eeg",
        tmp_path / "eeg",
        "--socket",
        tmp_path / "s",
        "--data-dir",
        disk,
    ]
    with running(["unshare", "--mount", "sh", "-c", mount_and_run, disk, *run]) as daemon:
        inside = Path(f"/proc/{daemon.pid}/root{disk}")
        client = Client(tmp_path / "s")
        assert "nearly full" in client.request("start_session", participant="P1")["warning"]
        with pytest.raises(OSError, match="No space"):
            (inside / "filler").write_bytes(bytes(2_000_000))
        assert "free some space" in client.request("start_session", participant="P2")["warning"]
        client.request("mark", label="while full")
        state = client.wait_for("state", lambda state: state["recording"] == "buffering")
        assert "No space" in state["warning"]
        (inside / "filler").unlink()
        client.wait_for("state", lambda state: state["recording"] == "on")
        client.request("stop_session")
        kept = Path(shutil.copy(next(inside.glob("P2/*.mcap")), tmp_path))
    assert any(b"while full" in data for _, data in read_mcap(kept))
