// The operator's page: routes the daemon's messages to the grid or to the station in view.

/** @import { Event, Message, State } from "../common/protocol.js" */
import { byId, html, minutesAndSeconds, show } from "../common/dom.js";
import { Link } from "../common/link.js";
import { showAlarms } from "./alarms.js";
import { connectControls, showControls } from "./controls.js";
import { layOutGrid, showTile } from "./grid.js";
import { History } from "./history.js";
import { SensorPanel } from "./sensors.js";
import { showTimeline } from "./timeline.js";
import { showVerdict } from "./verdict.js";
import { recordingChip, who } from "./words.js";

/** The stations' states come in a burst, which is drawn as one. */
const BURST_MS = 30;
const SOURCES = { live: "", simulated: "Simulated data", replay: "Replay" };

/** @type {Map<string, History>} */
const histories = new Map();
/** Events of a session that no state has told of yet. @type {Event[]} */
let early = [];
/** @type {string[]} */
let stations = [];
/** @type {keyof SOURCES} */
let source = "live";
let drawPending = false;

const link = new Link(receive, draw);
const sensorPanel = new SensorPanel(() => link.now());
connectControls(link, () => inView()?.latest);

addEventListener("resize", draw);
addEventListener("hashchange", () => {
  show(byId("refusal"));
  draw();
});

/** @param {Message} message */
function receive(message) {
  if (message.type === "hello") {
    ({ stations, source } = message);
    for (const known of histories.keys()) if (!stations.includes(known)) histories.delete(known);
    layOutGrid(stations);
    link.request({ cmd: "subscribe", topics: ["state", "events"] });
  } else if (message.type === "state") {
    addState(message);
  } else if (message.type === "event") {
    const history = histories.get(message.station);
    if (history?.latest.session === message.session) history.addEvent(message);
    else early.push(message);
  }
  if (!drawPending) setTimeout(draw, BURST_MS);
  drawPending = true;
}

/** @param {State} state */
function addState(state) {
  let history = histories.get(state.station);
  // Nothing of the last participant stays on the screen.
  if (history?.latest.session !== state.session || state.elapsed_s < history.latest.elapsed_s) {
    history = new History(state);
    histories.set(state.station, history);
  }
  history.add(state);
  for (const event of early) {
    if (event.station === state.station && event.session === state.session) history.addEvent(event);
  }
  early = early.filter((event) => event.station !== state.station);
}

function inView() {
  const chosen = new URLSearchParams(location.hash.slice(1)).get("station");
  return histories.get(stations.length === 1 ? stations[0] : (chosen ?? ""));
}

function draw() {
  drawPending = false;
  const states = Array.from(histories.values(), ({ latest }) => latest);
  const history = inView();
  showAlarms(link.status, states, source);
  show(byId("source"), SOURCES[source]);
  show(byId("where"), ...(history ? whereabouts(history.latest) : []));
  byId("all").hidden = !history || stations.length === 1;
  byId("grid").hidden = Boolean(history);
  byId("station").hidden = !history;
  sensorPanel.show(history?.latest ?? null);
  if (!history) return states.forEach((state) => showTile(state, source));
  history.backfill(link);
  showVerdict(history.latest);
  showControls(history);
  showTimeline(history);
}

/** @param {State} state */
function whereabouts(state) {
  const station = html("strong", {}, state.station);
  if (!state.session) return [station, recordingChip(state)];
  const elapsed = html("span", { class: "muted" }, minutesAndSeconds(state.elapsed_s));
  return [station, who(state), recordingChip(state), elapsed];
}
