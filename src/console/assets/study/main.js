// The participant's page: joins the course to the daemon, the screen and the browser's storage.

/** @import { Message, State } from "../common/protocol.js" */
import { byId, onSubmit, show } from "../common/dom.js";
import { Link } from "../common/link.js";
import { BoardView } from "./board.js";
import { Course } from "./course.js";
import { deliver } from "./outbox.js";
import { showCourse, showScreen } from "./screens.js";
import { begin, showEnded, showRefused, showSetup, showStations } from "./setup.js";

const TICK_MS = 200;

const station = new URLSearchParams(location.search).get("station") ?? "";
/** The number is the version of what is stored. */
const storageKey = `cogflow.study.1.${station}`;

// A second tab would work from the same stored place and send everything twice.
await new Promise((granted) => {
  navigator.locks.request(storageKey, () => new Promise(() => granted(null)));
});

const stored = localStorage.getItem(storageKey);
let course = stored ? new Course(JSON.parse(stored)) : null;
/** @type {State | null} */
let state = null;
/** @type {string[]} */
let stations = [];
/** A session was just started, and no state has told of it yet. */
let starting = false;

const link = new Link(receive);
const boardView = new BoardView((from, to) => {
  const made = course?.move(from, to, link.now()) ?? false;
  update();
  return made;
});

/** @param {Message} message */
function receive(message) {
  if (message.type === "hello") {
    stations = message.stations;
    link.request({ cmd: "subscribe", topics: ["state"], stations: [station] });
  } else if (message.type === "state" && message.station === station) {
    state = message;
    starting &&= state.session !== course?.progress.session;
  }
}

function save() {
  if (course) localStorage.setItem(storageKey, JSON.stringify(course.progress));
  else localStorage.removeItem(storageKey);
}

function update() {
  byId("offline").hidden = link.status === "up" || link.status === "connecting";
  if (stations.length > 0 && !stations.includes(station)) return showStations(stations);
  if (!state || starting) return showScreen(link.status === "locked" ? "locked" : "connecting");
  if (!course) return showSetup(state);

  const { progress } = course;
  const current = state.session === progress.session;
  // Answers are worth having even if the recording has stopped, but never from the next person.
  const answering =
    progress.phase === "questionnaire" && [null, progress.participant].includes(state.participant);
  if (current && !document.hidden) course.tick(link.now(), link.status === "up" ? state : null);
  save();
  deliver(progress, link, station, save);

  const finished = progress.phase === "done" && progress.outbox.length === 0;
  if (current || answering) showCourse(course, boardView, link.now());
  else if (finished && progress.refused.length === 0) return forget();
  else showEnded(progress, state);
  showRefused(finished || !(current || answering) ? progress : null);
}

function forget() {
  course = null;
  save();
  showRefused(null);
}

onSubmit("setup-form", async (fields) => {
  if (!state || starting) return;
  starting = true;
  try {
    course = new Course(await begin(link, state, fields));
    save();
    show(byId("setup-error"));
  } catch (error) {
    starting = false;
    show(byId("setup-error"), error instanceof Error ? error.message : "");
  }
});

function proceed() {
  course?.proceed(link.now());
  update();
}
for (const id of ["welcome-form", "baseline-late", "ready-form", "answers"]) onSubmit(id, proceed);

byId("answers").addEventListener("change", ({ target }) => {
  if (!course || !(target instanceof HTMLInputElement)) return;
  course.progress.answers[Number(target.name)] = Number(target.value);
  save();
});
byId("resume").addEventListener("click", () => {
  if (state?.session) course?.continueIn(state.session, state, link.now());
});
byId("forget").addEventListener("click", forget);

setInterval(update, TICK_MS);
