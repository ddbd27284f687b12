// The posterior over time, with markers and dropouts.

/** @import { FlowState } from "../common/protocol.js" */
/** @import { History, Note, Point } from "./history.js" */
import { byId, minutesAndSeconds, svg } from "../common/dom.js";
import { KEPT_S } from "./history.js";
import { STATES } from "./words.js";

const SHORTEST_S = 60;
const TICK_STEPS_S = [10, 30, 60, 120, 300];
const MOST_TICKS = 8;
/** In pixels. */
const [LEFT, RIGHT, TOP, BOTTOM, LETTER] = [36, 14, 18, 20, 6.5];
const LONGEST_CAPTION = 24;

/** @typedef {(value: number) => number} Scale */

/** @param {History} history */
export function showTimeline({ latest, points, notes }) {
  const chart = byId("timeline", SVGSVGElement);
  const { width, height } = chart.getBoundingClientRect();
  const began = latest.t - latest.elapsed_s;
  const from = Math.max(began, latest.t - KEPT_S);
  const seconds = Math.max(latest.t - from, SHORTEST_S);
  /** @type {Scale} */
  const x = (t) => LEFT + (Math.max(t - from, 0) / seconds) * (width - LEFT - RIGHT);
  /** @type {Scale} */
  const y = (share) => TOP + (1 - share) * (height - TOP - BOTTOM);

  const dropouts = points.map(({ from: start, to, dropout }, index) => {
    const opens = dropout && !points[index - 1]?.dropout;
    const closes = dropout && !points[index + 1]?.dropout;
    return (opens ? `M${x(start)} ${y(0)}V${y(1)}` : "") + (closes ? `H${x(to)}V${y(0)}z` : "");
  });
  const levels = [0, 0.5, 1].flatMap((share) => [
    svg("path", { class: "rule", d: `M${LEFT} ${y(share)}H${width - RIGHT}` }),
    svg("text", { x: LEFT - 4, y: y(share) + 4, class: "end" }, `${share * 100}%`),
  ]);
  const times = ticks(from - began, seconds).map((t) =>
    svg("text", { x: x(began + t), y: height - 4, class: "middle" }, minutesAndSeconds(t)),
  );
  chart.replaceChildren(
    svg("path", { class: "lost", d: dropouts.join("") }),
    ...levels,
    ...times,
    ...markers(
      notes.filter((note) => note.onChart && note.t >= from),
      x,
      y,
    ),
    ...STATES.map((name) => svg("path", { class: `curve ${name}`, d: curve(points, name, x, y) })),
  );
}

/**
 * @param {number} first
 * @param {number} seconds
 */
function ticks(first, seconds) {
  const step = TICK_STEPS_S.find((candidate) => seconds / candidate <= MOST_TICKS) ?? seconds;
  const all = Array.from(
    { length: MOST_TICKS + 1 },
    (_, n) => (Math.ceil(first / step) + n) * step,
  );
  return all.filter((t) => t <= first + seconds);
}

/**
 * Breaks wherever there is no posterior, or no word from the daemon.
 * @param {Point[]} points
 * @param {FlowState} name
 * @param {Scale} x
 * @param {Scale} y
 */
function curve(points, name, x, y) {
  const steps = points.map(({ from, to, posterior }, index) => {
    if (!posterior) return "";
    const before = points[index - 1];
    const joined = before?.posterior && from - before.to < 0.5;
    const height = y(posterior[name]).toFixed(1);
    return `${joined ? "" : `M${x(from).toFixed(1)} ${height}`}L${x(to).toFixed(1)} ${height}`;
  });
  return steps.join("");
}

/**
 * A line for each note, and a caption for as many as have room.
 * @param {Note[]} notes
 * @param {Scale} x
 * @param {Scale} y
 */
function markers(notes, x, y) {
  let free = Infinity;
  return notes.toReversed().flatMap(({ t, text }) => {
    const caption = text.slice(0, LONGEST_CAPTION);
    const start = x(t) - caption.length * LETTER;
    const fits = x(t) <= free && start >= 0;
    const d = `M${x(t)} ${fits ? 3 : y(1)}V${y(0)}`;
    const line = svg("path", { class: "marker", d }, svg("title", {}, text));
    if (!fits) return [line];
    free = start;
    return [line, svg("text", { x: x(t) - 3, y: 12, class: "end" }, caption)];
  });
}
