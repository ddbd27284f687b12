// From a block's answers to a label.

/** @import { FlowState } from "../common/protocol.js" */
/** @typedef {{ state: FlowState, text: string }} Item */

/** Scored 1 to 5. */
export const SCALE = ["Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree"];
const NEUTRAL = 3;

/**
 * The mean rating of each state, and the state that the participant reports. A tie, or
 * agreeing with none, reports no state: a guessed label would mislead training.
 * @param {Item[]} items
 * @param {number[]} answers
 */
export function score(items, answers) {
  const states = [...new Set(items.map((item) => item.state))];
  const means = states.map((state) => {
    const own = answers.filter((_, index) => items[index].state === state);
    return own.reduce((sum, answer) => sum + answer) / own.length;
  });
  const best = Math.max(...means);
  const leaders = states.filter((_, index) => means[index] === best);
  return {
    ratings: Object.fromEntries(states.map((state, index) => [state, means[index]])),
    state: leaders.length === 1 && best > NEUTRAL ? leaders[0] : null,
  };
}
