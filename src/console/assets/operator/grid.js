// The classroom: a tile for each station.

/** @import { State } from "../common/protocol.js" */
import { byId, html, show } from "../common/dom.js";
import { alarmsOf } from "./alarms.js";
import {
  SENSOR_NAMES,
  headline,
  posteriorBars,
  recordingChip,
  sensorsOf,
  statusChip,
  who,
} from "./words.js";

/** @type {Map<string, HTMLElement>} */
const tiles = new Map();

/** @param {string[]} stations */
export function layOutGrid(stations) {
  tiles.clear();
  for (const station of stations) {
    tiles.set(
      station,
      html("a", { class: "card tile", href: `#${new URLSearchParams({ station })}` }),
    );
  }
  byId("grid").replaceChildren(...tiles.values());
}

/**
 * @param {State} state
 * @param {string} source
 */
export function showTile(state, source) {
  const tile = tiles.get(state.station);
  if (!tile) return;
  const chips = sensorsOf(state).map(([name, sensor]) => statusChip(sensor, SENSOR_NAMES[name]));
  tile.classList.toggle("alarmed", alarmsOf(state, source).length > 0);
  show(
    tile,
    html("div", { class: "spread" }, html("strong", {}, state.station), who(state)),
    html("div", { class: "spread" }, headline(state), recordingChip(state)),
    posteriorBars(state),
    html("div", { class: "row" }, ...chips),
  );
}
