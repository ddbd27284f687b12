// The study on a virtual clock. Every step goes through JSON, as if the page had been reloaded.

/** @import { State } from "../../src/console/assets/common/protocol.js" */
/** @import { Order } from "../../src/console/assets/study/course.js" */
import assert from "node:assert/strict";
import { test } from "node:test";

import { Course, counterbalance, plan } from "../../src/console/assets/study/course.js";
import { score } from "../../src/console/assets/study/questionnaire.js";
import { solve } from "./solver.js";

const ITEMS = /** @type {const} */ (["flow", "boredom", "anxiety"]).map((state) => ({
  state,
  text: state,
}));
const SETTINGS = {
  baseline_s: 60,
  puzzle_s: 30,
  rest_s: 300,
  low_puzzles: 10,
  medium_puzzles: 6,
  high_puzzles: 4,
  adaptive_puzzles: 6,
  adaptive_dwell_s: 20,
  items: ITEMS,
};

class Desk {
  now = 1000;
  connected = true;
  baselineShare = 1;
  /** @type {State["advice"]} */
  advice = null;

  /** @param {Order} order */
  constructor(order) {
    this.course = new Course(plan(SETTINGS, { session: "first", participant: "p1", order }));
  }

  get progress() {
    return this.course.progress;
  }

  get state() {
    return /** @type {State} */ ({
      t: this.now,
      advice: this.advice,
      context: { difficulty: this.progress.level },
      sensors: { gsr: {} },
      baseline: { source: "command", progress: { eeg: 0, gsr: this.baselineShare } },
    });
  }

  /** @param {string} cmd */
  sent(cmd) {
    return this.progress.outbox.filter((request) => request.cmd === cmd);
  }

  /** @param {number} seconds */
  wait(seconds) {
    for (let second = 0; second < seconds; second++) {
      this.now += 1;
      this.course.tick(this.now, this.connected ? this.state : null);
    }
    this.course = new Course(JSON.parse(JSON.stringify(this.progress)));
  }

  /** @param {number} seconds to wait afterwards */
  press(seconds = 0) {
    this.course.proceed(this.now);
    this.wait(seconds);
  }

  /** @param {number} seconds of thought */
  solve(seconds) {
    this.wait(seconds);
    for (const [from, to] of solve(this.progress.board, this.progress.puzzle.target)) {
      assert.ok(this.course.move(from, to, this.now));
    }
    this.wait(1);
  }

  /** @param {number[]} answers */
  finishBlock(answers) {
    while (this.progress.phase === "puzzle") this.solve(2);
    this.progress.answers = answers;
    this.press();
  }

  /** @param {Order} order */
  static inFirstPuzzle(order) {
    const desk = new Desk(order);
    desk.press(60);
    desk.press();
    return desk;
  }
}

test("a whole study has the paper's blocks and rests, and labels each block's own time", () => {
  const desk = Desk.inFirstPuzzle("descending");
  for (const answers of [
    [2, 1, 5],
    [5, 2, 2],
  ]) {
    desk.finishBlock(answers);
    desk.wait(299);
    assert.equal(desk.progress.phase, "rest");
    desk.wait(1);
    desk.press();
  }
  desk.finishBlock([1, 4, 1]);

  assert.equal(desk.progress.phase, "done");
  assert.deepEqual(
    desk.sent("set_context").map(({ difficulty }) => difficulty),
    [null, "high", null, "medium", null, "low", null],
  );
  assert.deepEqual(
    desk.sent("label").map(({ state, from, to }) => [state, from, to]),
    [
      ["anxiety", 1060, 1072],
      ["flow", 1372, 1390],
      ["boredom", 1690, 1720],
    ],
  );
  const dealt = desk.sent("mark").filter(({ label }) => label === "puzzle_start");
  assert.equal(new Set(dealt.map(({ data }) => JSON.stringify(data))).size, 20);
  assert.ok(desk.progress.outbox.every(({ session }) => session === "first"));
});

test("the rest lasts until every fitted sensor has its baseline", () => {
  const desk = new Desk("ascending");
  desk.baselineShare = 0.9;
  desk.press(90);
  assert.equal(desk.progress.phase, "baseline");
  desk.baselineShare = 1;
  desk.wait(1);
  assert.equal(desk.progress.phase, "ready");
});

test("the operator can go on without a baseline, and that is marked", () => {
  const desk = new Desk("ascending");
  desk.baselineShare = 0;
  desk.press(90);
  desk.press();
  assert.equal(desk.progress.phase, "ready");
  assert.equal(desk.sent("mark").at(-1)?.label, "baseline_skipped");
});

test("a puzzle is failed at its time limit", () => {
  const desk = Desk.inFirstPuzzle("descending");
  desk.wait(29);
  assert.deepEqual(desk.sent("answer"), []);
  desk.wait(1);
  assert.deepEqual(desk.sent("answer"), [
    { cmd: "answer", session: "first", correct: false, response_s: 30, difficulty: "high" },
  ]);
});

test("time with the page closed is neither labelled nor counted against the puzzle", () => {
  const desk = Desk.inFirstPuzzle("descending");
  desk.wait(10);
  desk.now += 599;
  desk.wait(1);
  assert.equal(desk.course.secondsLeft(desk.now), 20);
  desk.finishBlock([5, 1, 1]);
  assert.deepEqual(
    desk.sent("label").map(({ from, to }) => [from, to]),
    [
      [1060, 1070],
      [1670, 1682],
    ],
  );
});

test("no puzzle begins while nothing records, and a block can span two sessions", () => {
  const desk = Desk.inFirstPuzzle("descending");
  desk.connected = false;
  desk.solve(2);
  desk.wait(20);
  assert.equal(desk.progress.phase, "result");
  desk.connected = true;
  desk.course.continueIn("second", desk.state, desk.now);
  desk.wait(2);
  desk.finishBlock([5, 1, 1]);
  assert.deepEqual(
    desk.sent("label").map(({ session }) => session),
    ["first", "second"],
  );
  assert.ok(
    desk.sent("set_context").some((r) => r.session === "second" && r.difficulty === "high"),
  );
});

test("carrying on in a session without a baseline takes one before the next puzzle", () => {
  const desk = Desk.inFirstPuzzle("descending");
  desk.solve(2);
  desk.baselineShare = 0;
  desk.course.continueIn("second", desk.state, desk.now);
  assert.equal(desk.progress.phase, "baseline");
  assert.equal(desk.sent("baseline").at(-1)?.session, "second");
  assert.equal(desk.sent("set_context").at(-1)?.difficulty, null);
  desk.baselineShare = 1;
  desk.wait(SETTINGS.baseline_s + 1);
  desk.press();
  assert.deepEqual([desk.progress.phase, desk.progress.finished], ["puzzle", 1]);
  assert.equal(desk.course.secondsLeft(desk.now), SETTINGS.puzzle_s);
});

test("adaptive mode follows the advice a step at a time, after its dwell", () => {
  const desk = Desk.inFirstPuzzle("adaptive");
  const advice = /** @type {const} */ (["raise", "raise", "raise", null, "lower", "lower"]);
  for (const [index, given] of advice.entries()) {
    desk.advice = given;
    desk.solve(index === 0 ? 5 : 25);
  }
  assert.deepEqual(
    desk.sent("answer").map(({ difficulty }) => difficulty),
    ["medium", "medium", "high", "high", "high", "medium"],
  );
});

test("a tie, or agreeing with nothing, gives no label", () => {
  assert.equal(score(ITEMS, [4, 4, 1]).state, null);
  assert.equal(score(ITEMS, [3, 1, 1]).state, null);
  assert.deepEqual(score([...ITEMS, ITEMS[0]], [5, 4, 1, 4]), {
    state: "flow",
    ratings: { flow: 4.5, boredom: 4, anxiety: 1 },
  });
});

test("order alternates by participant number, or else from the last one", () => {
  assert.equal(counterbalance("s2-p07b", "ascending"), "ascending");
  assert.equal(counterbalance("p10", "descending"), "descending");
  assert.equal(counterbalance("pilot", "ascending"), "descending");
  assert.equal(counterbalance("pilot", null), "ascending");
});
