// The last seconds of one sensor, on a canvas.

/** Beyond this, neighbouring samples are not joined: the gap is real. */
const GAP_S = 1;
/** Share of the height left free above and below. */
const MARGIN = 0.14;

export class Trace {
  /** @type {{ t: number, step: number, values: number[] }[]} */
  #blocks = [];
  /** @type {number[]} */
  #beats = [];

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {{ seconds: number, unit: string, leastRange: number }} scale `leastRange` keeps the
   *   noise of a flat signal from filling the height
   */
  constructor(canvas, scale) {
    this.canvas = canvas;
    this.scale = scale;
  }

  /**
   * @param {number} t
   * @param {number} rate
   * @param {number[]} values
   */
  add(t, rate, values) {
    this.#blocks.push({ t, step: 1 / rate, values });
    // Here and not in draw(), which a hidden tab never calls.
    while (this.#blocks[0].t < t - this.scale.seconds - GAP_S) this.#blocks.shift();
  }

  /** @param {number} t */
  addBeat(t) {
    this.#beats = [...this.#beats.filter((beat) => beat > t - this.scale.seconds), t];
  }

  /** @param {number} now */
  draw(now) {
    const { canvas, scale } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    const pen = canvas.getContext("2d");
    if (!pen) return;
    // Setting the size also clears.
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.strokeStyle = pen.fillStyle = getComputedStyle(canvas).color;
    pen.font = "11px system-ui, sans-serif";
    const x = (/** @type {number} */ t) => width * (1 - (now - t) / scale.seconds);
    for (const beat of this.#beats) pen.fillText("▾", x(beat) - 3, 8);

    const blocks = this.#blocks.filter(({ t }) => t > now - scale.seconds - GAP_S);
    if (blocks.length === 0) return;
    const [low, high] = extent(blocks);
    const gain = (height * (1 - 2 * MARGIN)) / Math.max(high - low, scale.leastRange);
    let last = -Infinity;
    for (const { t, step, values } of blocks) {
      const y = (/** @type {number} */ value) => height / 2 - (value - (low + high) / 2) * gain;
      if (t - last > step + GAP_S) pen.moveTo(x(t), y(values[0]));
      values.forEach((value, index) => pen.lineTo(x(t + index * step), y(value)));
      last = t + (values.length - 1) * step;
    }
    pen.stroke();

    const caption = `${round(low)} to ${round(high)} ${scale.unit} in ${scale.seconds} s`;
    pen.clearRect(0, height - 13, pen.measureText(caption).width + 8, 13);
    pen.fillText(caption, 4, height - 3);
  }
}

/** @param {{ values: number[] }[]} blocks */
function extent(blocks) {
  let [low, high] = [Infinity, -Infinity];
  for (const { values } of blocks) {
    for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return [low, high];
}

/** @param {number} value */
function round(value) {
  return Number(value.toPrecision(3));
}
