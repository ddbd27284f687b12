// What the participant sees. Nothing here shows an estimate or names a difficulty.

/** @import { BoardView } from "./board.js" */
/** @import { Course, Progress } from "./course.js" */
import { byId, html, minutesAndSeconds, show } from "../common/dom.js";
import { SCALE } from "./questionnaire.js";
import { LEVELS } from "./tower.js";

/**
 * @param {string} id
 * @param {() => void} prepare called only when the screen was not showing
 */
export function showScreen(id, prepare = () => {}) {
  const screen = byId(id);
  if (!screen.hidden) return;
  prepare();
  for (const other of document.querySelectorAll("section")) other.hidden = other !== screen;
  const first = screen.querySelector("[data-focus]");
  if (first instanceof HTMLElement) first.focus();
}

/**
 * @param {Course} course
 * @param {BoardView} boardView
 * @param {number} now
 */
export function showCourse(course, boardView, now) {
  const { progress } = course;
  const { phase, settings } = progress;
  const left = course.secondsLeft(now);
  if (phase === "puzzle" || phase === "result") return showPuzzle(course, boardView, left);
  if (phase === "questionnaire") return showScreen(phase, () => buildQuestionnaire(progress));

  byId("saved").hidden = progress.outbox.length + progress.refused.length > 0;
  byId("baseline-late").hidden = left > 0;
  show(byId("rest-left"), minutesAndSeconds(left));
  show(byId("ready-title"), `Round ${progress.block + 1} of ${course.blockCount}`);
  show(byId("ready-size"), `You have ${settings.puzzle_s} seconds for each puzzle.`);
  showScreen(phase);
}

/**
 * @param {Course} course
 * @param {BoardView} boardView
 * @param {number} left seconds
 */
function showPuzzle(course, boardView, left) {
  const { phase, board, puzzle, finished, moves, level, settings } = course.progress;
  const playing = phase === "puzzle";
  boardView.draw(board, puzzle.target, playing);
  show(byId("puzzle-number"), `Puzzle ${finished + Number(playing)} of ${course.puzzleCount}`);
  show(byId("moves"), `Moves: ${moves} (it can be done in ${LEVELS[level].moves})`);
  show(byId("result"), playing ? "" : course.solved ? "✓ Solved" : "Time is up");
  if (playing) byId("time-left", HTMLProgressElement).value = left / settings.puzzle_s;
  showScreen("puzzle");
}

/** @param {Progress} progress */
function buildQuestionnaire({ settings, answers }) {
  const items = settings.items.map(({ text }, item) => {
    const choices = SCALE.map((words, index) => {
      const input = html("input", { type: "radio", name: item, value: index + 1, required: "" });
      input.checked = answers[item] === index + 1;
      return html("label", {}, input, words);
    });
    return html(
      "fieldset",
      {},
      html("legend", {}, text),
      html("div", { class: "choices" }, ...choices),
    );
  });
  byId("items").replaceChildren(...items);
}
