// Scrubs one episode: its frames beside its actions, force, rewards and takeovers.

import { axis, colour, draw, line } from "./charts.js";
import { Crops } from "./crops.js";
import { $, clamp, legend, write } from "./dom.js";

const MARGIN = { l: 64, r: 8, t: 4, b: 34 };
const TONES = ["#ff8a80", "#46cf8d", "#62a0ff", "#f48fd0", "#5fd7e0", "#b396ff", "#e9edf3"];
const MAX_NAMED = 14;

/** The first step and the one after the last, of each run of takeovers. */
function spans(takeovers) {
  const starts = takeovers.flatMap((taken, step) => (taken && !takeovers[step - 1] ? [step] : []));
  return starts.map((start) => [start, takeovers.includes(false, start) ? takeovers.indexOf(false, start) : takeovers.length]);
}

export class Player {
  #crops = new Crops();
  #traces;
  #timer;

  constructor() {
    $("scrub").oninput = () => this.#scrub(Number($("scrub").value));
    $("play").onclick = () => (this.#timer ? this.pause() : this.#play());
    $("traces-box").onpointerdown = $("traces-box").onpointermove = (event) => {
      const { left, width } = $("traces-box").getBoundingClientRect();
      const share = clamp((event.clientX - left - MARGIN.l) / (width - MARGIN.l - MARGIN.r));
      if (event.buttons) this.#scrub(Math.round(share * this.#last));
    };
  }

  get #last() {
    return this.#traces.seconds.length - 1;
  }

  open(path, traces) {
    this.#traces = traces;
    $("scrub").max = this.#last;
    this.#crops.open(path, traces.views);
    this.#scrub(0);
    this.#chart();
  }

  /** Go some frames on, or back. */
  step(frames) {
    if (this.#traces) this.#scrub(clamp(Number($("scrub").value) + frames, 0, this.#last));
  }

  pause() {
    clearTimeout(this.#timer);
    this.#timer = null;
    write($("play"), "Play");
  }

  #scrub(step) {
    this.pause();
    this.#show(step);
  }

  #play(step = Number($("scrub").value) % this.#last) {
    const { seconds } = this.#traces;
    this.#show(step);
    if (step === this.#last) return this.pause();
    write($("play"), "Pause");
    this.#timer = setTimeout(() => this.#play(step + 1), 1000 * (seconds[step + 1] - seconds[step]));
  }

  #show(step) {
    const { seconds, forces, takeovers } = this.#traces;
    const who = step === this.#last ? "the end" : takeovers[step] ? "operator" : "no takeover";
    const parts = [`Step ${step} of ${this.#last}`, `${seconds[step].toFixed(1)} s`];
    write($("readout"), [...parts, ...forces.map(({ values }) => `${values[step].toFixed(1)} N`), who].join(" · "));
    $("scrub").value = step;
    $("cursor").style.left = `calc(${MARGIN.l}px + (100% - ${MARGIN.l + MARGIN.r}px) * ${step / this.#last})`;
    this.#crops.show(step);
  }

  #chart() {
    const { seconds, actions, forces, rewards, takeovers } = this.#traces;
    const steps = seconds.map((_, step) => step);
    const tone = (index) => TONES[index % TONES.length];
    // An action lasts until the next frame, and its reward comes with that frame.
    const held = (values, index) =>
      line(steps, [...values, values.at(-1)], "", {
        line: { color: tone(index), width: 1.5, shape: "hv", dash: index < TONES.length ? "solid" : "dot" },
      });
    const traces = [
      ...actions.map(({ values }, index) => held(values, index)),
      ...forces.map(({ values }, index) => line(steps, values, colour(index ? "muted" : "text"), { yaxis: "y2" })),
      line(steps, [0, ...rewards], colour("green"), { yaxis: "y3" }),
    ];
    const shade = { type: "rect", yref: "paper", y0: 0, y1: 1, layer: "below", line: { width: 0 }, opacity: 0.16 };
    draw($("traces"), traces, {
      margin: MARGIN,
      xaxis: axis("step", { range: [0, this.#last], anchor: "y3", nticks: 10 }),
      yaxis: axis("action", { domain: [0.54, 1], range: [-1.08, 1.08] }),
      yaxis2: axis("force, N", { domain: [0.23, 0.48], rangemode: "tozero", nticks: 4 }),
      yaxis3: axis("reward", { domain: [0, 0.15], nticks: 2, ...(rewards.some(Boolean) ? {} : { range: [-0.1, 1.1] }) }),
      shapes: spans(takeovers).map(([x0, x1]) => ({ ...shade, x0, x1, fillcolor: colour("amber") })),
    });
    const named = actions.slice(0, MAX_NAMED).map(({ name }, index) => [name, tone(index)]);
    legend($("axes"), [...named, ["takeover", colour("amber")]]);
  }
}
