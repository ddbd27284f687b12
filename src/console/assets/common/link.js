// A connection to the daemon that comes back by itself.

/** @import { Message, Reply, Request } from "./protocol.js" */
import { authorized } from "./token.js";

const RETRY_MS = 1000;
/** A state is due every second; this long without one, the daemon is stuck. */
const SILENCE_MS = 5000;
/** A state arrives up to a second old. Beyond this, the two clocks really differ. */
const SKEW_TOLERANCE_S = 2;

export class Link {
  /** @type {"connecting" | "up" | "down" | "locked"} */
  status = "connecting";
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<number, (reply: Reply | null) => void>} */
  #waiting = new Map();
  #nextId = 1;
  #skew = 0;
  #watchdog = 0;
  #onMessage;
  #onStatus;

  /**
   * @param {(message: Message) => void} onMessage each connection begins with `hello`
   * @param {() => void} onStatus
   */
  constructor(onMessage, onStatus = () => {}) {
    this.#onMessage = onMessage;
    this.#onStatus = onStatus;
    this.#connect();
  }

  /** Unix seconds on the daemon's clock, which differs from ours in a replay or over a tunnel. */
  now() {
    return Date.now() / 1000 + this.#skew;
  }

  /**
   * @param {Request} request
   * @returns {Promise<Reply | null>} null if the connection was lost before the reply
   */
  async request(request) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return null;
    const id = this.#nextId++;
    this.#socket.send(JSON.stringify({ ...request, id }));
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  async #connect() {
    const path = await authorized("/ws").catch(() => undefined);
    if (!path) return this.#retry(path === null ? "locked" : "down");
    this.#socket = new WebSocket(`ws://${location.host}${path}`);
    this.#socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    this.#socket.onclose = () => this.#retry("down");
  }

  /** @param {"down" | "locked"} status */
  #retry(status) {
    clearTimeout(this.#watchdog);
    for (const resolve of this.#waiting.values()) resolve(null);
    this.#waiting.clear();
    this.#setStatus(status);
    setTimeout(() => this.#connect(), RETRY_MS);
  }

  /** @param {Message} message */
  #receive(message) {
    if (message.type === "reply") {
      this.#waiting.get(message.id)?.(message);
      this.#waiting.delete(message.id);
      return;
    }
    if (message.type === "state") {
      const skew = message.t - Date.now() / 1000;
      this.#skew = Math.abs(skew) > SKEW_TOLERANCE_S ? skew : 0;
      clearTimeout(this.#watchdog);
      this.#watchdog = window.setTimeout(() => this.#setStatus("down"), SILENCE_MS);
    }
    this.#onMessage(message);
    if (message.type === "state") this.#setStatus("up");
  }

  /** @param {Link["status"]} status */
  #setStatus(status) {
    if (status === this.status) return;
    this.status = status;
    this.#onStatus();
  }
}
