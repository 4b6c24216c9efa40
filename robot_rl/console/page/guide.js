// The guide: the steps from nothing to a skill, each with the command that it stands for.

import { WHOLE, dragBoxes } from "./boxes.js";
import { $, call, fill, make, place, reporting, write } from "./dom.js";

const REFRESH_MS = 700;

/** What a finished command found, as sentences. */
function findings({ failures = [], warnings = [], advice = [] } = {}) {
  return [...[...failures, ...warnings].map(({ check, detail, fix }) => `${check}: ${detail}. ${fix}`), ...advice];
}

class Step {
  #state = make("span", "chip");
  #run = make("button", "run");
  #link = make("a", "", "Open the operator's page");
  #obstacle = make("p", "muted");
  #commands = make("div", "commands");
  #findings = make("ul", "findings");
  #pictures = make("div", "row wrap");
  #log = make("pre");

  /** `ask` posts to a route under steps/. */
  constructor({ name, title, hint }, ask) {
    this.ask = ask;
    this.#run.onclick = () => ask("start", { step: name });
    this.#link.target = "operator";
    const head = make("div", "row", make("h2", "", title), this.#state, this.#link, this.#run);
    const parts = [make("p", "", hint), this.#obstacle, this.#commands, this.#pictures, this.#findings, this.#log];
    this.element = make("li", "card", head, ...parts);
    this.element.id = `step-${name}`;
  }

  show({ done, running, obstacle, commands, console, error, result, log = [], views, marks }) {
    const state = running ? "Running" : error ? "Failed" : done ? "Done" : "";
    this.#state.dataset.ending = { Failed: "failure", Done: "success" }[state] ?? "";
    write(this.#state, state);
    write(this.#run, done || error ? "Run again" : "Run");
    this.#run.hidden = Boolean(views || running);
    this.#run.disabled = Boolean(obstacle);
    this.#link.hidden = !console;
    if (console) this.#link.href = console;
    write(this.#obstacle, running ? "" : obstacle);
    fill(this.#commands, commands, (line) => make("code", "", line));
    fill(this.#findings, [error, ...findings(result)].filter(Boolean), (text) => make("li", "", text));
    if (views) fill(this.#pictures, obstacle ? [] : views, (view) => this.#cropper(view, marks));
    const text = log.join("\n");
    if (this.#log.textContent === text) return;
    write(this.#log, text);
    this.#log.scrollTop = this.#log.scrollHeight;
  }

  /** One view's box, on its camera's frame at each of the taught places. */
  #cropper({ name, source, crop }, marks) {
    const boxes = marks.map(() => make("div", "box", make("span", "", name)));
    const move = (box) => boxes.forEach((each) => place(each, (crop = box)));
    move(crop);
    const pictures = marks.map((mark, index) => {
      const image = Object.assign(make("img"), { src: `steps/frames/${source}/${mark}`, alt: "", draggable: false });
      const picture = make("div", "picture", image, boxes[index], make("span", "name", `at the ${mark}`));
      dragBoxes(picture, WHOLE, move, () => this.ask("crops", { crops: { [name]: crop } }));
      return picture;
    });
    return make("div", "row", ...pictures);
  }
}

export class Guide {
  #steps = new Map();

  constructor() {
    const ask = reporting(async (route, body) => this.#show(await call(`steps/${route}`, body)));
    this.ask = ask;
    $("guide").hidden = $("guide-controls").hidden = false;
    $("end-step").onpointerdown = () => ask("stop", {});
    addEventListener("keydown", (event) => {
      if (!(event.key === "Escape" || event.code === "Space")) return;
      event.preventDefault();
      ask("stop", {});
    });
    this.#follow();
  }

  async #follow() {
    const steps = await call("steps").catch(() => null);
    if (steps) this.#show(steps);
    write($("brief"), steps ? "" : "No connection");
    setTimeout(() => this.#follow(), REFRESH_MS);
  }

  #show(steps) {
    for (const step of steps) {
      if (!this.#steps.has(step.name)) {
        this.#steps.set(step.name, new Step(step, this.ask));
        $("steps").append(this.#steps.get(step.name).element);
      }
      this.#steps.get(step.name).show(step);
    }
  }
}
