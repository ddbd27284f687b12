"""The participant's page, in Chromium against the real daemon."""

import itertools
import json
import re

from lab import RESTING, Lab
from playwright.sync_api import BrowserContext, Page, expect

SHORT_STUDY = """
[console]
port = 0
[console.study]
baseline_s = 1
puzzle_s = 600
rest_s = 0
low_puzzles = 1
medium_puzzles = 1
high_puzzles = 1
items = [
  { state = "boredom", text = "Dull <b>&</b> slow" },
  { state = "flow", text = "Absorbing" },
  { state = "anxiety", text = "Too much" },
]
"""
# What a participant reports after a block, by its number of disks, and the least moves it needs.
REPORTS = {2: ("Dull <b>&</b> slow", 3), 3: ("Absorbing", 4), 4: ("Too much", 8)}


def pegs(page: Page, board: str) -> tuple[str, ...]:
    return tuple(page.locator(f"#{board} > *").all_text_contents())


def shortest_way(page: Page) -> list[tuple[int, int]]:
    """Searches from what the screen shows."""
    start, target = pegs(page, "board"), pegs(page, "target")
    ways: dict[tuple[str, ...], list[tuple[int, int]]] = {start: []}
    for board in (queue := [start]):
        for source, goal in itertools.permutations(range(3), 2):
            after = list(board)
            after[source], after[goal] = board[source][:-1], board[goal] + board[source][-1:]
            if len(after[goal]) <= 3 - goal and tuple(after) not in ways:
                ways[tuple(after)] = [*ways[board], (source, goal)]
                queue.append(tuple(after))
    return ways[target]


def seat(tabs: BrowserContext, lab: Lab, desk: int) -> Page:
    page = tabs.new_page()
    page.goto(lab.address.replace("/#", f"/study?station=desk-{desk}#"))
    page.get_by_role("textbox", name="Participant").fill(f"p{desk}")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Begin the rest").press("Enter")
    return page


def start_round(page: Page) -> None:
    page.get_by_role("button", name="Start the round").press("Enter")
    expect(page.locator("#board")).to_be_visible()


def solve(page: Page) -> None:
    for source, goal in shortest_way(page):
        page.keyboard.type(f"{source + 1}{goal + 1}")


def answer(page: Page, agreed: str) -> None:
    for text, _ in REPORTS.values():
        choice = "Agree" if text == agreed else "Disagree"
        page.get_by_role("group", name=text).get_by_label(choice, exact=True).press("Space")


def test_a_study_goes_from_the_first_click_to_a_model(lab: Lab, tabs: BrowserContext) -> None:
    lab.start(lab.simulate(RESTING, stations=3) + SHORT_STUDY)
    pages = [seat(tabs, lab, desk) for desk in (1, 2, 3)]
    for _ in range(3):
        for page in pages:
            start_round(page)
        # Training needs ten seconds of each state over all participants.
        begun = lab.state()["t"]
        lab.state(lambda state, begun=begun: state["t"] > begun + 3.5)
        for page in pages:
            assert len(shortest_way(page)) == REPORTS[len("".join(pegs(page, "board")))][1]
            assert not re.search("flow|boredom|anxiety|%", page.inner_text("body"), re.I)
            solve(page)
        for page in pages:
            answer(page, REPORTS[len("".join(pegs(page, "board")))][0])
            page.get_by_role("button", name="Continue").press("Enter")
    for page in pages:
        expect(page.get_by_text("Your answers are saved")).to_be_visible()

    files = [lab.request("stop_session", station=f"desk-{desk}")["file"] for desk in (1, 2, 3)]
    rising = ["boredom", "flow", "anxiety"]
    for file, order in zip(files, [rising, rising[::-1], rising], strict=True):
        events = lab.events(file)
        assert [event["state"] for event in events if event["event"] == "label"] == order
        assert [event["correct"] for event in events if event["event"] == "answer"] == [True] * 3
        assert sum(event.get("label") == "move" for event in events) == 3 + 4 + 8

    lab.run("train", *files, "--allow-simulated", "-o", "model.toml")
    assert json.loads(lab.run("infer", "--model", "model.toml", "--json"))
    assert all(f"p{desk}" in (lab.folder / "model.toml").read_text() for desk in (1, 2, 3))


def test_reloads_and_a_crash_lose_nothing_and_a_stale_page_writes_nothing(
    lab: Lab, tabs: BrowserContext
) -> None:
    config = lab.simulate(RESTING)
    lab.start(config + SHORT_STUDY)
    page = seat(tabs, lab, 1)
    start_round(page)
    for peg in shortest_way(page)[0]:
        page.locator("#board > *").nth(peg).click()
    before = pegs(page, "board"), pegs(page, "target")
    page.reload()
    expect(page.locator("#moves")).to_contain_text("Moves: 1")
    assert (pegs(page, "board"), pegs(page, "target")) == before
    begun = lab.state()["t"]
    lab.state(lambda state: state["t"] > begun + 2.5)
    solve(page)
    answer(page, "Absorbing")
    page.reload()

    # The answers are given while the daemon is down, and their session never comes back.
    expect(page.get_by_role("radio", checked=True)).to_have_count(3)
    port = page.evaluate("location.port")
    (first_file,) = lab.folder.glob("sessions/p1/*.mcap")
    lab.daemon.kill()
    lab.daemon.wait()
    page.get_by_role("button", name="Continue").click()
    expect(page.locator("#offline")).to_be_visible()
    lab.start(config + SHORT_STUDY.replace("port = 0", f"port = {port}"))
    second_file = lab.request("start_session", participant="p1")["file"]
    expect(page.locator("#refused-labels")).to_contain_text("cogflow session label")
    for command in page.locator("#refused-labels code").all_text_contents():
        lab.run(*command.split()[1:], "--config", lab.config)
    assert {e["state"] for e in lab.events(first_file) if e["event"] == "label"} == {"flow"}

    page.get_by_role("button", name="Carry on").click()
    start_round(page)
    lab.state(lambda state: state["context"]["difficulty"] == "medium")

    lab.request("start_session", participant="p2")
    expect(page.get_by_text("The recording has ended")).to_be_visible()
    expect(page.get_by_role("button", name="Carry on")).to_be_hidden()
    third_file = lab.request("stop_session")["file"]
    assert "label" not in {event["event"] for event in lab.events(second_file)}
    assert "mark" not in {event["event"] for event in lab.events(third_file)}
