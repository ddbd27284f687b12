// Delivers the course's requests in order, and forgets none before the daemon has answered it.

/** @import { Link } from "../common/link.js" */
/** @import { Progress } from "./course.js" */

const TRY_AGAIN = ["busy", "rate_limited"];

let delivering = false;

/**
 * @param {Progress} progress
 * @param {Link} link
 * @param {string} station
 * @param {() => void} save
 */
export async function deliver({ outbox, refused }, link, station, save) {
  if (delivering) return;
  delivering = true;
  while (outbox.length > 0) {
    const [request] = outbox;
    const reply = await link.request({ ...request, station });
    if (!reply || TRY_AGAIN.includes(reply.code ?? "")) break;
    if (!reply.ok) refused.push({ request, error: reply.error ?? "" });
    outbox.shift();
    save();
  }
  delivering = false;
}
