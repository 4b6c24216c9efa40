// Each arm's force against its limit, and the tool's place in its workspace.

import { $, clamp, make, write } from "./dom.js";

const LIMIT_AT = 0.8; // of the meter's length, where its mark is
const NEAR = 0.7; // of the limit

export class Gauges {
  #forces;
  #axes;

  constructor(arms) {
    this.#forces = arms.map((_, index) => {
      const [value, limits, meter] = [make("span"), make("small"), make("div", "meter", make("i"))];
      const title = make("h3", "", index ? "Second arm" : "Force");
      $("forces").append(make("div", "", title, make("p", "large", value, limits), meter));
      return { value, limits, meter };
    });
    this.#axes = [..."xyz"].map((name) => {
      const [dot, value] = [make("i"), make("output")];
      $("position").append(make("span", "", name), make("div", "track", dot), value);
      return { dot, value };
    });
  }

  show(arms, chosen) {
    arms.forEach(({ force, max_force: limit, stop_force: stop }, index) => {
      const { value, limits, meter } = this.#forces[index];
      write(value, force === null ? "–" : `${force.toFixed(arms.length > 1 ? 0 : 1)} N`);
      write(limits, arms.length > 1 ? `of ${limit}` : `limit ${limit}, stop at ${stop}`);
      meter.firstChild.style.width = `${Math.round(100 * clamp((LIMIT_AT * force) / limit))}%`;
      meter.dataset.level = force > limit ? "over" : force > NEAR * limit ? "near" : "low";
    });
    const { low, high } = arms[chosen].workspace;
    this.#axes.forEach(({ dot, value }, axis) => {
      const metres = arms[chosen].position?.[axis] ?? null;
      dot.hidden = metres === null;
      dot.style.left = `${Math.round(100 * clamp((metres - low[axis]) / (high[axis] - low[axis])))}%`;
      write(value, metres === null ? "–" : String(Math.round(1000 * metres)));
    });
  }
}
