// For fitting: each sensor's trace, status, advice and baseline.

/** @import { Message, Sensor, State } from "../common/protocol.js" */
import { byId, html, show } from "../common/dom.js";
import { Link } from "../common/link.js";
import { Trace } from "./trace.js";
import { SENSOR_NAMES, percent, sensorsOf, statusChip } from "./words.js";

/** Smooth enough for the eye, and leaves the processor to the daemon. */
const FRAME_MS = 66;

const SCALES = {
  eeg: { seconds: 5, unit: "µV", leastRange: 40 },
  gsr: { seconds: 30, unit: "µS", leastRange: 0.2 },
  ppg: { seconds: 10, unit: "counts", leastRange: 10 },
};

/** The features that tell an operator whether a sensor reads sensibly: name, decimals, unit. */
const FIGURES = /** @type {const} */ ({
  eeg: [["theta_alpha", 2, " theta/alpha"]],
  gsr: [["level", 2, " µS"]],
  ppg: [
    ["heart_rate_bpm", 0, " bpm"],
    ["spo2_percent", 0, "% SpO₂"],
  ],
});

export class SensorPanel {
  /** @type {Map<Sensor, { trace: Trace, facts: HTMLElement }>} */
  #rows = new Map();
  /** @type {State | null} */
  #state = null;
  // `subscribe` has one list of stations for all topics, and the page needs every station's state
  // but one station's samples.
  #link = new Link((message) => this.#receive(message));

  /** @param {() => number} now */
  constructor(now) {
    const draw = () => {
      for (const { trace } of this.#rows.values()) trace.draw(now());
      setTimeout(() => requestAnimationFrame(draw), FRAME_MS);
    };
    draw();
  }

  /** @param {State | null} state of the station in view */
  show(state) {
    const changed = state?.station !== this.#state?.station;
    this.#state = state;
    if (changed) this.#layOut();
    if (!state) return;
    for (const [name, { facts }] of this.#rows) show(facts, ...factsOf(name, state));
  }

  #layOut() {
    this.#rows.clear();
    const rows = (this.#state ? sensorsOf(this.#state) : []).map(([name]) => {
      const canvas = html("canvas", { role: "img", "aria-label": `${SENSOR_NAMES[name]} trace` });
      const facts = html("div", { class: "facts" });
      this.#rows.set(name, { trace: new Trace(canvas, SCALES[name]), facts });
      return html("div", { class: "sensor", id: `sensor-${name}` }, facts, canvas);
    });
    byId("sensors").replaceChildren(...rows);
    this.#subscribe();
  }

  #subscribe() {
    const choice = this.#state && { topics: ["samples", "beats"], stations: [this.#state.station] };
    this.#link.request({ cmd: "subscribe", ...(choice ?? { topics: [] }) });
  }

  /** @param {Message} message */
  #receive(message) {
    if (message.type === "hello") return this.#subscribe();
    if (!("station" in message) || message.station !== this.#state?.station) return;
    if (message.type === "beat") this.#rows.get("ppg")?.trace.addBeat(message.t);
    if (message.type !== "samples") return;
    this.#rows.get(message.sensor)?.trace.add(message.t, message.rate_hz, message.values);
  }
}

/**
 * @param {Sensor} name
 * @param {State} state
 */
function factsOf(name, { sensors, features, baseline }) {
  const sensor = sensors[name];
  if (!sensor) return [];
  const figures = FIGURES[name].flatMap(([feature, decimals, unit]) => {
    const value = features[name]?.[feature];
    return typeof value === "number" ? [value.toFixed(decimals) + unit] : [];
  });
  const taken = baseline.progress[name] ?? 0;
  const progress =
    taken < 1
      ? html("label", {}, `Baseline ${percent(taken)}`, html("progress", { value: taken }))
      : `Baseline taken · quality ${percent(sensor.quality)}`;
  return [
    html("div", { class: "spread" }, html("h3", {}, SENSOR_NAMES[name]), statusChip(sensor)),
    sensor.advice
      ? html("p", { class: "small" }, sensor.advice)
      : html("p", {}, figures.join(" · ")),
    html("div", { class: "muted small" }, progress),
  ];
}
