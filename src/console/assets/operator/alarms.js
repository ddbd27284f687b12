// What must not be missed, from every station, whichever one is in view.

/** @import { Link } from "../common/link.js" */
/** @import { State } from "../common/protocol.js" */
import { byId, html, show } from "../common/dom.js";
import { SENSOR_NAMES, STATUSES, isLost, sensorsOf } from "./words.js";

/** More stations than this are counted, so that the banner leaves room for the page. */
const NAMED_STATIONS = 6;

const LINK_ALARMS = {
  down: "The daemon does not answer, so nothing may be recording. Trying again every second.",
  locked: "This browser has no valid token. Open the address that cogflow printed when it started.",
};

const RECORDING_ALARMS = {
  off: "Not recording. Start a session",
  buffering: "The disk is full or failing, and data is held in memory. Free some space now",
  failed: "Recording has failed, and data is being lost. Check the disk and start a new session",
};

/**
 * @param {State} state
 * @param {string} source
 */
export function alarmsOf(state, source) {
  const lost = sensorsOf(state).filter(([, sensor]) => isLost(sensor));
  const alarms = lost.map(
    ([name, { status }]) => `${SENSOR_NAMES[name]}: ${STATUSES[status].words}`,
  );
  if (source === "replay") return alarms;
  if (state.recording === "on") return state.warning ? [state.warning, ...alarms] : alarms;
  return [RECORDING_ALARMS[state.recording], ...alarms];
}

/**
 * @param {Link["status"]} link
 * @param {State[]} states
 * @param {string} source
 */
export function showAlarms(link, states, source) {
  const lost = link === "down" || link === "locked";
  const lines = lost ? [html("p", {}, LINK_ALARMS[link])] : stationAlarms(states, source);
  show(byId("alarms"), ...lines);
  document.body.classList.toggle("offline", lost);
  document.title = lines.length > 0 ? `⚠ ${lines[0].textContent}` : "cogflow console";
}

/**
 * @param {State[]} states
 * @param {string} source
 */
function stationAlarms(states, source) {
  const pairs = states.flatMap((state) =>
    alarmsOf(state, source).map((alarm) => ({ alarm, state })),
  );
  return [...new Set(pairs.map(({ alarm }) => alarm))].map((text) => {
    const names = pairs.filter(({ alarm }) => alarm === text).map(({ state }) => state.station);
    const links = names
      .slice(0, NAMED_STATIONS)
      .map((station) => html("a", { href: `#${new URLSearchParams({ station })}` }, station));
    const more = names.length - links.length;
    return html("p", {}, `${text} `, ...links, more > 0 ? ` and ${more} more` : "");
  });
}
