// The likeliest state, and why.

/** @import { Posterior, Sensor, State } from "../common/protocol.js" */
import { byId, html, show } from "../common/dom.js";
import { SENSOR_NAMES, STATES, headline, posteriorBars, sensorsOf } from "./words.js";

/** A smaller push does not show in the rounded percentages. */
const NOTABLE_INFLUENCE = 0.02;

const WAITING = {
  calibrating: "Taking the resting baseline. Ask the participant to sit still, with eyes open.",
  no_signal: "No sensor has usable data. See the advice beside each trace.",
};

/** @param {State} state */
export function showVerdict(state) {
  show(byId("verdict"), headline(state), posteriorBars(state));
  const reasons = state.status === "ok" ? reasonsFor(state) : [WAITING[state.status]];
  show(byId("reasons"), ...reasons.map((reason) => html("li", {}, reason)));
}

/** @param {State} state */
function reasonsFor(state) {
  const { expected, contradiction, advice } = state;
  const reasons = sensorsOf(state).map(([name]) => influenceOf(name, state));
  if (expected) reasons.push(`Difficulty and skill suggest ${likeliest(expected)}`);
  if (contradiction) {
    const { suspect } = contradiction;
    const who = suspect ? `${SENSOR_NAMES[suspect]} alone goes` : "The sensors go";
    reasons.push(`⚠ ${who} against that`);
  }
  if (advice) reasons.push(`Advice: ${advice} the difficulty`);
  return reasons;
}

/**
 * @param {Sensor} sensor
 * @param {State} state
 */
function influenceOf(sensor, { influence }) {
  const name = SENSOR_NAMES[sensor];
  const push = influence?.[sensor] ?? null;
  if (push === null) return `${name} gives no evidence`;
  if (Math.abs(push) < NOTABLE_INFLUENCE) return `${name} points neither way`;
  return `${name} points to ${push > 0 ? "higher" : "lower"} load (${push.toFixed(2)})`;
}

/** @param {Posterior} posterior */
function likeliest(posterior) {
  return STATES.reduce((best, name) => (posterior[name] > posterior[best] ? name : best));
}
