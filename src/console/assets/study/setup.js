// The operator's screens of the study page: before a study, and when its recording has ended.

/** @import { Link } from "../common/link.js" */
/** @import { State } from "../common/protocol.js" */
/** @import { Order, Progress } from "./course.js" */
import { byId, html, show } from "../common/dom.js";
import { authorized } from "../common/token.js";
import { counterbalance, plan } from "./course.js";
import { showScreen } from "./screens.js";

const LAST_ORDER = "cogflow.last-order";

/** @param {string[]} stations */
export function showStations(stations) {
  const items = stations.map((station) =>
    html("li", {}, html("a", { href: `?${new URLSearchParams({ station })}` }, station)),
  );
  show(byId("station-list"), ...items);
  showScreen("stations");
}

/** @param {State} state */
export function showSetup({ station, participant }) {
  const recording = participant ? `is recording ${participant}` : "has no named session";
  show(byId("setup-station"), `${station} ${recording}.`);
  const field = byId("participant", HTMLInputElement);
  const fill = () => (field.value = field.defaultValue = participant ?? "");
  // The screen may have been left open since the last person.
  if (field.defaultValue !== (participant ?? "")) fill();
  showScreen("setup", fill);
}

/**
 * Joins the participant's session, or starts one.
 * @param {Link} link
 * @param {State} state
 * @param {Record<string, string>} fields of the setup form
 * @throws with the daemon's reason
 */
export async function begin(link, state, { participant, order: choice }) {
  const path = await authorized("/study.json");
  if (!path) throw new Error("The token has changed. Open the console's new address.");
  const settings = await (await fetch(path)).json();

  let session = state.participant === participant ? state.session : null;
  if (!session) {
    const reply = await link.request({ cmd: "start_session", station: state.station, participant });
    if (!reply?.session) throw new Error(reply?.error ?? "The daemon did not answer. Try again.");
    session = reply.session;
  }
  const order = /** @type {Order} */ (
    choice || counterbalance(participant, localStorage.getItem(LAST_ORDER))
  );
  if (order !== "adaptive") localStorage.setItem(LAST_ORDER, order);
  return plan(settings, { session, participant, order });
}

/**
 * @param {Progress} progress
 * @param {State} state
 */
export function showEnded(progress, state) {
  const resumable = state.participant === progress.participant && progress.phase !== "done";
  byId("resume").hidden = !resumable;
  byId("resume-how").hidden = resumable || progress.phase === "done";
  show(byId("ended-participant"), progress.participant);
  showScreen("ended");
}

/**
 * What the daemon refused, with commands that add the labels among it afterwards.
 * @param {Progress | null} progress
 */
export function showRefused(progress) {
  byId("refused").hidden = !progress?.refused.length;
  if (!progress) return;
  const commands = progress.refused.flatMap(({ request }) => {
    if (request.cmd !== "label") return [];
    const { began, seconds } = progress.sessions[`${request.session}`];
    const from = Math.max(0, Number(request.from) - began);
    // A crash can take the last second.
    const to = Math.min(Number(request.to) - began, seconds - 1);
    const place = `--session ${request.session} --from ${from.toFixed(1)} --to ${to.toFixed(1)}`;
    return to > from ? [html("code", {}, `cogflow session label ${request.state} ${place}`)] : [];
  });
  show(byId("refused-count"), `${progress.refused.length} (${progress.refused.at(-1)?.error})`);
  show(byId("refused-labels"), ...commands);
}
