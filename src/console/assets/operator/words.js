// How the protocol's names are shown. Every colour comes with a sign and a word.

/** @import { FlowState, Sensor, SensorStatus, State } from "../common/protocol.js" */
import { html } from "../common/dom.js";

/** In order of rising challenge. @type {FlowState[]} */
export const STATES = ["boredom", "flow", "anxiety"];

export const STATE_NAMES = {
  boredom: "Boredom",
  flow: "Flow",
  anxiety: "Anxiety",
  unknown: "Unknown",
};
const STATE_SIGNS = { boredom: "▼", flow: "●", anxiety: "▲", unknown: "?" };

export const SENSOR_NAMES = { eeg: "EEG", gsr: "Skin", ppg: "Pulse" };

export const STATUSES = {
  ok: { sign: "✓", words: "good", tone: "good" },
  noisy: { sign: "≈", words: "noisy", tone: "warning" },
  no_contact: { sign: "✕", words: "no contact", tone: "danger" },
  stalled: { sign: "✕", words: "stalled", tone: "danger" },
  disconnected: { sign: "✕", words: "disconnected", tone: "danger" },
};

const RECORDING = {
  on: { words: "● Recording", tone: "good" },
  off: { words: "■ Not recording", tone: "danger" },
  buffering: { words: "⚠ Disk failing", tone: "danger" },
  failed: { words: "✕ Recording failed", tone: "danger" },
};

/** @param {State} state */
export function sensorsOf(state) {
  return /** @type {[Sensor, SensorStatus][]} */ (Object.entries(state.sensors));
}

/** @param {SensorStatus} sensor */
export function isLost({ status }) {
  return STATUSES[status].tone === "danger";
}

/** @param {number} share */
export function percent(share) {
  return `${Math.round(share * 100)}%`;
}

/**
 * @param {SensorStatus} sensor
 * @param {string} [name] shown in place of the status, where space is short
 */
export function statusChip({ status }, name) {
  const { sign, words, tone } = STATUSES[status];
  return html("span", { class: `chip ${tone}`, title: words }, `${sign} ${name ?? words}`);
}

/** @param {State} state */
export function recordingChip({ recording }) {
  const { words, tone } = RECORDING[recording];
  return html("span", { class: `chip ${tone}` }, words);
}

/** @param {State} state */
export function who({ session, participant }) {
  if (session && !participant) return html("span", { class: "chip warning" }, "Unnamed session");
  return html("span", {}, participant ?? "");
}

/** @param {State} state */
export function headline({ status, state }) {
  const words = {
    ok: `${STATE_SIGNS[state]} ${STATE_NAMES[state]}`,
    calibrating: "Calibrating",
    no_signal: "No signal",
  };
  return html(
    "strong",
    { class: `headline ${status === "ok" ? state : "unknown"}` },
    words[status],
  );
}

/** @param {State} state */
export function posteriorBars({ posterior }) {
  const rows = STATES.flatMap((name) => [
    html("span", {}, STATE_NAMES[name]),
    html("progress", { class: name, value: posterior?.[name] ?? 0, "aria-hidden": "true" }),
    html("span", {}, posterior ? percent(posterior[name]) : "–"),
  ]);
  return html("div", { class: "bars" }, ...rows);
}
