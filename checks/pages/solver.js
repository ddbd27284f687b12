// A solver that shares neither code nor method with the page: depth first, ever deeper.

const MOVES = [0, 1, 2].flatMap((from) => [1, 2].map((step) => [from, (from + step) % 3]));

/**
 * A shortest list of [from, to].
 * @param {string[]} start
 * @param {string[]} target
 */
export function solve(start, target) {
  const pegs = start.map((disks) => [...disks]);
  /** @type {(depth: number) => number[][] | null} */
  const search = (depth) => {
    if (depth === 0) return pegs.every((peg, n) => peg.join("") === target[n]) ? [] : null;
    for (const [from, to] of MOVES) {
      if (pegs[from].length === 0 || pegs[to].length === 3 - to) continue;
      pegs[to].push(...pegs[from].splice(-1));
      const rest = search(depth - 1);
      pegs[from].push(...pegs[to].splice(-1));
      if (rest) return [[from, to], ...rest];
    }
    return null;
  };
  for (let depth = 0; depth <= 8; depth++) {
    const way = search(depth);
    if (way) return way;
  }
  throw new Error(`no way from ${start} to ${target}`);
}
