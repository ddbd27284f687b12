// What has happened at one station in its present session.

/** @import { Link } from "../common/link.js" */
/** @import { Event, Posterior, State } from "../common/protocol.js" */
import { SENSOR_NAMES, STATUSES, isLost, sensorsOf } from "./words.js";

/** @typedef {{ from: number, to: number, posterior: Posterior | null, dropout: boolean }} Point */
/** @typedef {{ t: number, text: string, onChart: boolean }} Note */

/** A whole study with its rests. */
export const KEPT_S = 1800;
const KEPT_NOTES = 200;
const BACKFILL_POINTS = 60;
/** The study task's finest markers, which would bury all others. */
const DETAIL = new Set(["move", "puzzle_start", "puzzle_end", "questionnaire"]);

export class History {
  /** @type {Point[]} */
  points = [];
  /** @type {Note[]} */
  notes = [];
  #backfilled = false;

  /** @param {State} first */
  constructor(first) {
    this.latest = first;
    // The daemon tells a new client nothing of earlier markers, so they wait here for a reload.
    const stored = JSON.parse(sessionStorage.getItem(this.#storageKey) ?? "null");
    if (stored?.session === first.session) this.notes = stored.notes;
  }

  get #storageKey() {
    return `cogflow.notes.1.${this.latest.station}`;
  }

  /** @param {State} state */
  add(state) {
    const { t, posterior } = state;
    for (const [name, sensor] of sensorsOf(state)) {
      const before = this.latest.sensors[name];
      if (before && isLost(before) !== isLost(sensor)) {
        const text = `${SENSOR_NAMES[name]}: ${isLost(sensor) ? STATUSES[sensor.status].words : "back"}`;
        this.#note({ t, text, onChart: false });
      }
    }
    const dropout = sensorsOf(state).some(([, sensor]) => isLost(sensor));
    this.points.push({ from: t - 1, to: t, posterior, dropout });
    while (this.points[0].to < t - KEPT_S) this.points.shift();
    this.latest = state;
  }

  /** @param {Event} event */
  addEvent(event) {
    const text = describe(event);
    const onChart = event.event !== "context" || event.difficulty !== null;
    if (text) this.#note({ t: event.t, text, onChart });
  }

  /**
   * Asks for the mean posterior of the time before this page was opened.
   * @param {Link} link
   */
  async backfill(link) {
    if (this.#backfilled) return;
    this.#backfilled = true;
    const { station, t, elapsed_s } = this.latest;
    const start = t - Math.min(elapsed_s, KEPT_S);
    const end = this.points[0].from;
    const step = Math.ceil((end - start) / BACKFILL_POINTS);
    for (let to = end; to > start; to -= step) {
      const from = Math.max(to - step, start);
      const reply = await link.request({ cmd: "summary", station, from, to });
      if (!reply?.ok) return;
      this.points.unshift({ from, to, posterior: reply.posterior ?? null, dropout: false });
    }
  }

  /** @param {Note} note */
  #note(note) {
    this.notes = [...this.notes, note].slice(-KEPT_NOTES);
    const { notes, latest } = this;
    sessionStorage.setItem(this.#storageKey, JSON.stringify({ session: latest.session, notes }));
  }
}

/** @param {Event} event */
function describe(event) {
  switch (event.event) {
    case "mark":
      return DETAIL.has(event.label) ? null : event.label.slice(0, 120);
    case "label":
      return `Reported ${event.state}`;
    case "context":
      return `Difficulty ${event.difficulty ?? "none"}`;
    case "baseline":
      return "Taking the baseline";
    default:
      return null;
  }
}
