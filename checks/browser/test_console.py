"""The operator's page, in Chromium against the real daemon."""

import json
import re

from lab import RESTING, Lab, eventually
from playwright.sync_api import BrowserContext, WebSocketRoute, expect

CONSOLE = "\n[console]\nport = 0\n"
MARKUP = "<img src=x onerror=alert(1)>"
INKED_COLUMNS = """canvas => {
    const { data } = canvas.getContext("2d").getImageData(0, 12, canvas.width, canvas.height - 26);
    return new Set([...data.keys()].filter(i => i % 4 === 3 && data[i]).map(i => (i >> 2) % canvas.width)).size;
}"""  # noqa: E501


def without_devices(stations: int) -> str:
    table = (
        '[[station]]\nname = "desk-{0}"\neeg = {{ driver = "thinkgear", port = "absent-{0}" }}\n'
    )
    tables = "".join(table.format(number + 1) for number in range(stations))
    return f'socket = "cogflow.sock"\ndata_dir = "sessions"\n{tables}'


def test_an_operator_runs_a_session(lab: Lab, tabs: BrowserContext) -> None:
    lab.start(lab.simulate(RESTING) + CONSOLE)
    page = tabs.new_page()
    page.goto(lab.address)
    expect(page.locator("#source")).to_have_text("Simulated data")
    assert "token" not in page.url

    page.get_by_label("Participant id").fill("../p01")
    page.keyboard.press("Enter")
    expect(page.locator("#refusal")).to_contain_text("starts with a letter or digit")
    page.get_by_label("Participant id").fill("p01")
    page.keyboard.press("Enter")
    expect(page.locator("#where")).to_contain_text("p01● Recording")
    page.get_by_role("button", name="High").press("Space")
    expect(page.get_by_role("button", name="High")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Marker text").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#notes")).to_contain_text(MARKUP)

    expect(page.locator("#verdict")).to_contain_text("%")
    expect(page.locator("#reasons")).to_contain_text("points")
    for canvas in page.locator("canvas").all():
        eventually("a trace", lambda canvas=canvas: canvas.evaluate(INKED_COLUMNS) > 20)
    assert page.locator("canvas").count() == 3
    page.get_by_role("button", name="Flow").press("Enter")
    expect(page.locator("#notes")).to_contain_text("Reported flow")

    # The simulator is gone, so any curve after the reload is the session's past.
    lab.simulator.terminate()
    expect(page.locator("#alarms")).to_contain_text(re.compile("EEG: (disconnected|stalled)"))
    expect(page.locator("#sensor-eeg")).to_contain_text("plug the device in")
    expect(page.locator("#verdict")).to_contain_text("No signal")
    page.reload()
    expect(page.locator("#timeline .curve.flow")).to_have_attribute("d", re.compile("L"))
    expect(page.locator("#notes")).to_contain_text(MARKUP)

    page.get_by_role("button", name="Stop").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Markers: 1. Self-reports: 1.")
    expect(page.locator("#alarms")).to_contain_text("Not recording")
    assert page.title().startswith("⚠ Not recording")

    lab.run("report", *lab.folder.glob("sessions/p01/*.mcap"), "-o", "report.html")
    requests: list[str] = []
    page = tabs.new_page()
    page.on("request", lambda request: requests.append(request.url))
    page.goto((lab.folder / "report.html").as_uri())
    expect(page.locator("#markers")).to_contain_text(MARKUP)
    expect(page.locator("#blocks")).to_contain_text("high")
    assert requests == [page.url]


def test_a_classroom_page_outlives_the_daemon(lab: Lab, tabs: BrowserContext) -> None:
    lab.start(without_devices(30) + CONSOLE)
    page = tabs.new_page()
    page.goto(lab.address.split("#")[0])
    expect(page.locator("#alarms")).to_contain_text("no valid token")
    page.goto(lab.address)
    expect(page.locator(".tile.alarmed")).to_have_count(30)
    expect(page.locator("#alarms")).to_contain_text("and 24 more")
    page.locator(".tile", has_text="desk-17").press("Enter")
    expect(page.locator("#where")).to_contain_text("desk-17")

    port = page.evaluate("location.port")
    lab.daemon.kill()
    lab.daemon.wait()
    expect(page.locator("#alarms")).to_contain_text("does not answer")
    lab.start(without_devices(30) + f"[console]\nport = {port}\n")
    lab.request("start_session", station="desk-17", participant="p17")
    expect(page.locator("#where")).to_contain_text("p17")


def test_a_failing_disk_raises_the_alarm(lab: Lab, tabs: BrowserContext) -> None:
    def fail_disk(route: WebSocketRoute) -> None:
        def change(text: str | bytes) -> None:
            route.send(json.dumps(json.loads(text) | {"recording": "buffering"}))

        route.connect_to_server().on_message(change)

    lab.start(without_devices(1) + CONSOLE)
    page = tabs.new_page()
    page.route_web_socket(re.compile("/ws"), fail_disk)
    page.goto(lab.address)
    expect(page.locator("#alarms")).to_contain_text("The disk is full or failing")


def test_the_token_is_not_sent_to_a_stranger_on_the_port(lab: Lab, tabs: BrowserContext) -> None:
    lab.start(without_devices(1) + CONSOLE)
    sockets: list[str] = []
    page = tabs.new_page()
    page.on("websocket", lambda opened: sockets.append(opened.url))
    page.route(re.compile("/proof"), lambda route: route.fulfill(body="0" * 64))
    page.goto(lab.address)
    expect(page.locator("#alarms")).to_contain_text("no valid token")
    assert sockets == []
