// Tower of London: the rules, and puzzles with an exact minimum of moves.

/** @import { Level } from "../common/protocol.js" */
/** @typedef {string[]} Board one string a peg, a letter a disk, bottom first */
/** @typedef {{ start: Board, target: Board }} Puzzle */

/** The classic pegs: six places in all. */
export const CAPACITIES = [3, 2, 1];

/** Chatterjee et al. (2016). */
export const LEVELS = {
  low: { disks: "AB", moves: 3 },
  medium: { disks: "ABC", moves: 4 },
  high: { disks: "ABCD", moves: 8 },
};

/**
 * The board after moving a top disk, or null if the rules forbid it.
 * @param {Board} board
 * @param {number} from
 * @param {number} to
 */
export function moved(board, from, to) {
  if (from === to || !board[from] || board[to].length === CAPACITIES[to]) return null;
  return board.with(from, board[from].slice(0, -1)).with(to, board[to] + board[from].at(-1));
}

/**
 * Every puzzle of a level. With four disks, three quarters of all targets cannot be reached at
 * all, so targets are found by search and never drawn.
 * @param {Level} level
 * @returns {Puzzle[]}
 */
export function puzzles(level) {
  const { disks, moves } = LEVELS[level];
  return arrangements(disks).flatMap((start) =>
    boardsAt(moves, start).map((target) => ({ start, target })),
  );
}

/**
 * @param {string} disks
 * @param {Board} board what is placed already
 * @returns {Board[]}
 */
function arrangements(disks, board = ["", "", ""]) {
  if (!disks) return [board];
  // Filling the pegs from left to right gives each arrangement once.
  const first = board.findLastIndex(Boolean);
  const open = [...board.keys()].filter(
    (peg) => peg >= first && board[peg].length < CAPACITIES[peg],
  );
  return [...disks].flatMap((disk) =>
    open.flatMap((peg) =>
      arrangements(disks.replace(disk, ""), board.with(peg, board[peg] + disk)),
    ),
  );
}

/**
 * Breadth-first: the boards that no shorter way reaches.
 * @param {number} distance
 * @param {Board} start
 */
function boardsAt(distance, start) {
  const pegs = [...start.keys()];
  const seen = new Set([start.join()]);
  let frontier = [start];
  for (let step = 0; step < distance; step++) {
    frontier = frontier
      .flatMap((board) => pegs.flatMap((from) => pegs.map((to) => moved(board, from, to))))
      .filter((board) => board !== null)
      .filter((board) => !seen.has(board.join()) && seen.add(board.join()));
  }
  return frontier;
}
