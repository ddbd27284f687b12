import assert from "node:assert/strict";
import { test } from "node:test";

import { moved, puzzles } from "../../src/console/assets/study/tower.js";
import { solve } from "./solver.js";

// Of all start and target pairs, those whose shortest way has the paper's length.
const LEVELS = /** @type {const} */ ([
  { level: "low", disks: 2, moves: 3, count: 26 },
  { level: "medium", disks: 3, moves: 4, count: 174 },
  { level: "high", disks: 4, moves: 8, count: 120 },
]);

for (const { level, disks, moves, count } of LEVELS) {
  test(`every ${level} puzzle has ${disks} disks and takes exactly ${moves} moves`, () => {
    const all = puzzles(level);
    assert.equal(new Set(all.map((puzzle) => JSON.stringify(puzzle))).size, count);
    assert.equal(all.length, count);
    for (const { start, target } of all) {
      assert.equal(new Set(start.join("")).size, disks);
      assert.equal(solve(start, target).length, moves);
    }
  });
}

test("only a top disk moves, and only to a peg with room", () => {
  assert.deepEqual(moved(["AB", "", "C"], 0, 1), ["A", "B", "C"]);
  assert.equal(moved(["AB", "", "C"], 0, 2), null);
  assert.equal(moved(["AB", "", "C"], 1, 0), null);
  assert.equal(moved(["AB", "", "C"], 0, 0), null);
});
