// The course of one participant's study. It reads no clock and touches no page: all that it knows
// is one plain object, which is stored after every step, unsent requests included.

/** @import { Level, Request, State } from "../common/protocol.js" */
/** @import { Item } from "./questionnaire.js" */
/** @import { Puzzle } from "./tower.js" */
import { score } from "./questionnaire.js";
import { LEVELS, moved, puzzles } from "./tower.js";

/**
 * @typedef {object} Settings the `[console.study]` table
 * @property {number} baseline_s
 * @property {number} puzzle_s
 * @property {number} rest_s
 * @property {number} low_puzzles
 * @property {number} medium_puzzles
 * @property {number} high_puzzles
 * @property {number} adaptive_puzzles
 * @property {number} adaptive_dwell_s
 * @property {Item[]} items
 */
/** @typedef {"ascending" | "descending" | "adaptive"} Order */
/**
 * @typedef {"welcome" | "baseline" | "ready" | "puzzle" | "result" | "questionnaire" | "rest"
 *   | "done"} Phase
 */
/** @typedef {ReturnType<typeof plan>} Progress */

/** @type {Level[]} */
const LADDER = ["low", "medium", "high"];
/** @type {Record<Order, Level[]>} */
const BLOCKS = { ascending: LADDER, descending: LADDER.toReversed(), adaptive: ["medium"] };
const STEPS = { lower: -1, keep: 0, raise: 1 };
/** Long enough to see how a puzzle ended. */
const RESULT_S = 1;
/** No reload takes this long: the participant was away from the task. */
const AWAY_S = 5;

/**
 * Odd participant numbers go from low to high and even ones from high to low. Ids without a number
 * alternate with the last order used.
 * @param {string} participant
 * @param {string | null} lastOrder
 * @returns {Order}
 */
export function counterbalance(participant, lastOrder) {
  const digit = participant.match(/(\d)\D*$/)?.[1];
  const ascending = digit ? Number(digit) % 2 === 1 : lastOrder !== "ascending";
  return ascending ? "ascending" : "descending";
}

/**
 * @param {Settings} settings
 * @param {{ session: string, participant: string, order: Order }} who
 */
export function plan(settings, who) {
  return {
    ...who,
    settings,
    phase: /** @type {Phase} */ ("welcome"),
    phaseSince: 0,
    /** The study has moved to a session without a baseline, so one comes before the next puzzle. */
    needsBaseline: false,
    block: 0,
    level: BLOCKS[who.order][0],
    levelSince: 0,
    /** Puzzles finished in this block. */
    finished: 0,
    /** Puzzles not yet shown, by level. @type {Record<Level, Puzzle[]>} */
    decks: { low: [], medium: [], high: [] },
    /** @type {Puzzle} */
    puzzle: { start: [], target: [] },
    /** @type {string[]} */
    board: [],
    moves: 0,
    /** When this block was worked on. @type {{ session: string, from: number, to: number }[]} */
    spans: [],
    /** @type {number[]} */
    answers: [],
    /** What is known to be recorded. @type {Record<string, { began: number, seconds: number }>} */
    sessions: {},
    /** @type {Request[]} */
    outbox: [],
    /** @type {{ request: Request, error: string }[]} */
    refused: [],
  };
}

export class Course {
  /** @param {Progress} progress */
  constructor(progress) {
    this.progress = progress;
  }

  get blockCount() {
    return BLOCKS[this.progress.order].length;
  }

  get puzzleCount() {
    const { settings, order, level } = this.progress;
    return settings[`${order === "adaptive" ? order : level}_puzzles`];
  }

  get solved() {
    return this.progress.board.join() === this.progress.puzzle.target.join();
  }

  /** @param {number} now */
  secondsLeft(now) {
    const { settings, phase, phaseSince } = this.progress;
    /** @type {Partial<Record<Phase, number>>} */
    const lengths = {
      baseline: settings.baseline_s,
      puzzle: settings.puzzle_s,
      result: RESULT_S,
      rest: settings.rest_s,
    };
    return phaseSince + (lengths[phase] ?? Infinity) - now;
  }

  /**
   * The button of the current screen was pressed.
   * @param {number} now
   */
  proceed(now) {
    const { phase, order, level, block } = this.progress;
    if (phase === "welcome") {
      this.#mark("study_start", now, { order });
      this.#startBaseline(now);
    } else if (phase === "baseline") {
      this.#mark("baseline_skipped", now);
      this.#enter("ready", now);
    } else if (phase === "ready") {
      this.#mark("block_start", now, { block: block + 1, difficulty: level });
      this.#setLevel(level, now);
      this.#deal(now);
    } else if (phase === "questionnaire") {
      this.#label(now);
      this.#leaveBlock(now);
    }
  }

  /**
   * Lets time pass. Nothing new begins while `state` is null: it would not be recorded.
   * @param {number} now
   * @param {State | null} state
   */
  tick(now, state) {
    const { phase, phaseSince, sessions, session } = this.progress;
    if (state) sessions[session] = { began: state.t - state.elapsed_s, seconds: state.elapsed_s };
    if (phase === "puzzle" || (phase === "result" && state)) this.#attend(now);
    if (this.secondsLeft(now) > 0) return;
    if (phase === "puzzle") return this.#endPuzzle(now);
    if (!state) return;
    if (phase === "result") this.#afterPuzzle(now, state);
    else if (phase === "rest" && this.progress.needsBaseline) this.#startBaseline(now);
    else if (phase === "rest" || (state.t > phaseSince && hasBaseline(state))) {
      this.#enter("ready", now);
    }
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {number} now
   * @returns {boolean} whether the move was made
   */
  move(from, to, now) {
    const progress = this.progress;
    this.tick(now, null);
    const board = progress.phase === "puzzle" && moved(progress.board, from, to);
    if (!board) return false;
    progress.board = board;
    progress.moves += 1;
    this.#mark("move", now, { from: from + 1, to: to + 1 });
    if (this.solved) this.#endPuzzle(now);
    return true;
  }

  /**
   * Carries on in another session of the same participant, as after a restart of the daemon.
   * @param {string} session
   * @param {State} state
   * @param {number} now
   */
  continueIn(session, state, now) {
    const { phase, level, finished } = this.progress;
    // One that began by itself in the middle of a study may have been taken at work.
    const needsBaseline = !hasBaseline(state) || state.baseline.source !== "command";
    Object.assign(this.progress, { session, needsBaseline });
    this.#mark("study_resumed", now);
    const inBlock = phase === "puzzle" || phase === "result";
    const beforePuzzle = phase === "ready" || (inBlock && finished < this.puzzleCount);
    if (phase === "baseline" || (needsBaseline && beforePuzzle)) this.#startBaseline(now);
    else if (inBlock) this.#setLevel(level, now);
    else this.#send({ cmd: "set_context", difficulty: null });
  }

  /** @param {number} now */
  #startBaseline(now) {
    this.#send({ cmd: "set_context", difficulty: null });
    this.#send({ cmd: "baseline" });
    this.progress.needsBaseline = false;
    this.#enter("baseline", now);
  }

  /**
   * Time away from the task is neither labelled nor counted against the puzzle.
   * @param {number} now
   */
  #attend(now) {
    const { spans, session } = this.progress;
    const last = spans.at(-1);
    if (last?.session === session && now - last.to < AWAY_S) {
      last.to = now;
      return;
    }
    if (last) {
      this.progress.phaseSince += now - last.to;
      this.#mark("block_resumed", now, { away_s: now - last.to });
    }
    spans.push({ session, from: now, to: now });
  }

  /** @param {number} now */
  #deal(now) {
    const { decks, level } = this.progress;
    if (decks[level].length === 0) decks[level] = puzzles(level);
    const [puzzle] = decks[level].splice(Math.floor(Math.random() * decks[level].length), 1);
    Object.assign(this.progress, { puzzle, board: puzzle.start, moves: 0 });
    this.#mark("puzzle_start", now, { ...puzzle, minimum_moves: LEVELS[level].moves });
    this.#attend(now);
    this.#enter("puzzle", now);
  }

  /** @param {number} now */
  #endPuzzle(now) {
    const { level, moves, phaseSince, settings } = this.progress;
    const seconds = Math.min(now - phaseSince, settings.puzzle_s);
    this.#mark("puzzle_end", now, { solved: this.solved, moves, duration_s: seconds });
    this.#send({ cmd: "answer", correct: this.solved, response_s: seconds, difficulty: level });
    this.progress.finished += 1;
    this.#enter("result", now);
  }

  /**
   * @param {number} now
   * @param {State} state
   */
  #afterPuzzle(now, state) {
    const { finished, order, block } = this.progress;
    if (finished < this.puzzleCount) {
      if (order === "adaptive") this.#followAdvice(now, state);
      return this.#deal(now);
    }
    this.#mark("block_end", now, { block: block + 1 });
    this.#send({ cmd: "set_context", difficulty: null });
    this.#enter("questionnaire", now);
  }

  /**
   * The reference tutor: one step at a time, between puzzles, and only once the advice is about
   * the present level and the body has had time to answer to it.
   * @param {number} now
   * @param {State} state
   */
  #followAdvice(now, { advice, context }) {
    const { level, levelSince, settings } = this.progress;
    const settled = context.difficulty === level && now - levelSince >= settings.adaptive_dwell_s;
    const next = LADDER[LADDER.indexOf(level) + STEPS[advice ?? "keep"]];
    if (settled && next && next !== level) this.#setLevel(next, now);
  }

  /** @param {number} now */
  #label(now) {
    const { settings, answers, spans, block } = this.progress;
    const { state, ratings } = score(settings.items, answers);
    const items = settings.items.map((item, index) => ({ ...item, answer: answers[index] }));
    this.#mark("questionnaire", now, { block: block + 1, items });
    if (!state) return;
    for (const span of spans.filter(({ from, to }) => to > from)) {
      this.#send({ cmd: "label", state, ratings, ...span });
    }
  }

  /** @param {number} now */
  #leaveBlock(now) {
    const block = this.progress.block + 1;
    const level = BLOCKS[this.progress.order][block];
    this.#mark(level ? "rest_start" : "study_end", now);
    if (level) Object.assign(this.progress, { block, level, finished: 0, spans: [], answers: [] });
    this.#enter(level ? "rest" : "done", now);
  }

  /**
   * @param {Level} level
   * @param {number} now
   */
  #setLevel(level, now) {
    Object.assign(this.progress, { level, levelSince: now });
    this.#send({ cmd: "set_context", difficulty: level });
  }

  /**
   * @param {Phase} phase
   * @param {number} now
   */
  #enter(phase, now) {
    Object.assign(this.progress, { phase, phaseSince: now });
  }

  /**
   * @param {string} label
   * @param {number} t
   * @param {object} [data]
   */
  #mark(label, t, data) {
    this.#send({ cmd: "mark", label, t, data });
  }

  /**
   * Every request names its session, so that a late one cannot reach the next participant's.
   * @param {Request} request
   */
  #send(request) {
    this.progress.outbox.push({ session: this.progress.session, ...request });
  }
}

/** @param {State} state */
function hasBaseline({ sensors, baseline }) {
  return Object.entries(baseline.progress).every(
    ([name, share]) => share >= 1 || !(name in sensors),
  );
}
