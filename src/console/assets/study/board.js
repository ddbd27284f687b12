// The pegs on the page: picked and placed by mouse, touch or the keys 1 to 3.

/** @import { Board } from "./tower.js" */
import { byId, html, show } from "../common/dom.js";
import { CAPACITIES } from "./tower.js";

/** @param {string} disks */
function diskElements(disks) {
  return [...disks].map((disk) => html("span", { class: `disk disk-${disk}` }, disk));
}

/**
 * @param {Element} element
 * @param {number} peg
 * @param {string} disks
 */
function drawPeg(element, peg, disks) {
  const held = [...disks].join(", ") || "nothing";
  element.ariaLabel = `Peg ${peg + 1}, room for ${CAPACITIES[peg]}, holds from the bottom: ${held}`;
  show(element, ...diskElements(disks));
}

export class BoardView {
  /** @type {number | null} */
  #picked = null;
  /** @type {Board} */
  #board = [];
  #pegs = [...byId("board").children];
  #onMove;

  /** @param {(from: number, to: number) => boolean} onMove says whether the move was made */
  constructor(onMove) {
    this.#onMove = onMove;
    this.#pegs.forEach((element, peg) => element.addEventListener("click", () => this.#press(peg)));
    addEventListener("keydown", ({ key, repeat }) => {
      const peg = Number(key) - 1;
      if (!repeat && this.#pegs[peg]?.checkVisibility()) this.#press(peg);
    });
  }

  /**
   * @param {Board} board
   * @param {Board} target
   * @param {boolean} playable
   */
  draw(board, target, playable) {
    this.#board = playable ? board : [];
    if (!playable) this.#pick(null);
    this.#pegs.forEach((element, peg) => drawPeg(element, peg, board[peg]));
    [...byId("target").children].forEach((element, peg) => drawPeg(element, peg, target[peg]));
  }

  /** @param {number} peg */
  #press(peg) {
    if (this.#picked === null) {
      if (this.#board[peg]) this.#pick(peg);
    } else if (this.#picked === peg || this.#onMove(this.#picked, peg)) {
      this.#pick(null);
    } else {
      this.#pegs[peg].animate({ translate: ["0", "-6px", "6px", "0"] }, 200);
    }
  }

  /** @param {number | null} picked */
  #pick(picked) {
    this.#picked = picked;
    this.#pegs.forEach((element, peg) => (element.ariaPressed = `${peg === picked}`));
  }
}
