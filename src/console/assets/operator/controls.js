// The operator's forms, for the station in view.

/** @import { Link } from "../common/link.js" */
/** @import { Request, Sensor, SessionSummary, State } from "../common/protocol.js" */
/** @import { History } from "./history.js" */
import { byId, html, minutesAndSeconds, onSubmit, show } from "../common/dom.js";
import { SENSOR_NAMES, percent } from "./words.js";

/**
 * @param {Link} link
 * @param {() => State | undefined} inView
 */
export function connectControls(link, inView) {
  /**
   * Names the session that the operator was looking at, in case it has just changed.
   * @param {Request} request
   * @param {HTMLFormElement} [form] emptied once the daemon has accepted
   */
  async function send(request, form) {
    const { station, session } = inView() ?? {};
    const reply = await link.request({ ...request, station, session: session ?? undefined });
    show(
      byId("refusal"),
      reply?.ok ? "" : `Not done: ${reply?.error ?? "the daemon did not answer"}`,
    );
    if (reply?.ok) form?.reset();
    return reply;
  }

  onSubmit("start", ({ participant, skill, notes }, form) => {
    const request = { participant, skill: skill || undefined, notes: notes || undefined };
    send({ cmd: "start_session", ...request }, form);
  });
  byId("stop").addEventListener("click", async () => {
    if (!confirm(`Stop recording at ${inView()?.station}?`)) return;
    const reply = await send({ cmd: "stop_session" });
    if (reply?.summary) showSummary(reply.summary);
  });
  byId("retake").addEventListener("click", () => {
    if (confirm("Retake the baseline? The participant should be at rest."))
      send({ cmd: "baseline" });
  });
  onSubmit("difficulty", ({ level }) => send({ cmd: "set_context", difficulty: level || null }));
  onSubmit("mark", ({ label }, form) => send({ cmd: "mark", label }, form));
  onSubmit("label", ({ state, seconds }) => {
    const { t, elapsed_s } = inView() ?? { t: 0, elapsed_s: 0 };
    send({ cmd: "label", state, from: t - Math.min(Number(seconds), elapsed_s), to: t });
  });
}

/** @param {History} history */
export function showControls({ latest, notes }) {
  const { station, session, context, t, elapsed_s } = latest;
  byId("stop", HTMLButtonElement).disabled = !session;
  byId("task", HTMLAnchorElement).href = `/study?${new URLSearchParams({ station })}`;
  for (const button of byId("difficulty").querySelectorAll("button")) {
    button.ariaPressed = `${button.value === (context.difficulty ?? "")}`;
  }
  const items = notes.toReversed().map((note) => {
    const time = minutesAndSeconds(note.t - (t - elapsed_s));
    return html("li", {}, html("span", { class: "muted" }, time), note.text);
  });
  show(byId("notes"), ...items);
}

/** @param {SessionSummary} summary */
function showSummary({ seconds, usable_share, sensors, marks, labels, answers }) {
  /** @type {(tag: "th" | "td", cells: string[]) => HTMLElement} */
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  const rows = Object.entries(sensors).map(([name, sensor]) =>
    row("td", [
      SENSOR_NAMES[/** @type {Sensor} */ (name)],
      percent(sensor.usable_share),
      `${sensor.gaps} (${sensor.gap_s.toFixed(1)} s)`,
      sensor.true_rate_hz ? `${sensor.true_rate_hz.toFixed(2)} Hz` : "–",
    ]),
  );
  const markers = Object.values(marks).reduce((sum, count) => sum + count, 0);
  show(
    byId("summary-body"),
    html(
      "p",
      {},
      `${minutesAndSeconds(seconds)} recorded, ${percent(usable_share)} with a posterior.`,
    ),
    html("table", {}, row("th", ["Sensor", "Usable", "Gaps", "True rate"]), ...rows),
    html("p", {}, `Markers: ${markers}. Self-reports: ${labels}. Task results: ${answers}.`),
  );
  byId("summary", HTMLDialogElement).showModal();
}
