// The row of large controls, and their keys.

import { $, toast, write } from "./dom.js";
import { play } from "./sounds.js";

const KEYS = { Enter: "start", NumpadEnter: "start", KeyP: "pause", KeyM: "jog" };
["success", "failure", "discard"].forEach((name, index) => {
  KEYS[`Digit${index + 1}`] = KEYS[`Numpad${index + 1}`] = name;
});
const CONTROLS = [...new Set(Object.values(KEYS)), "practise"];
const STARTS = { start: "Start", resume: "Resume", confirm: "Continue", release: "Continue", continue: "Continue" };
// Each verdict's label for the episode under way, and for the last one.
const VERDICTS = { success: ["Success"], failure: ["Failure", "Fail last"], discard: ["Discard", "Discard last"] };

export class Controls {
  #offered = {};
  #targets = {};
  #send;
  #beforeStop;

  constructor(send, beforeStop) {
    this.#send = send;
    this.#beforeStop = beforeStop;
    $("controls").hidden = false;
    for (const name of CONTROLS) {
      let aimedAt; // a label may change under the finger
      $(name).onpointerdown = () => (aimedAt = this.#request(name));
      $(name).onclick = ({ detail: clicks }) => {
        if (clicks < 2) this.#ask(clicks ? aimedAt : this.#request(name));
        aimedAt = undefined;
      };
    }
    // On the way down: a finger that slides off, or a second one on the pad, makes no click.
    $("stop").onpointerdown = () => this.stop();
    $("stop").onclick = (event) => event.detail || this.stop();
    addEventListener("keydown", (event) => this.#key(event), { capture: true });
  }

  /** It goes both ways, since either may be the one that is down. */
  stop() {
    this.#beforeStop();
    const sent = this.#send({ type: "request", name: "stop" });
    const failed = () => toast("The stop was not confirmed. Use the arm's own stop.", true);
    fetch("stop", { method: "POST", keepalive: true, signal: AbortSignal.timeout(10000) }).then(
      async (reply) => (reply.ok ? sent || toast(await reply.text()) : failed()),
      failed,
    );
  }

  /** The first of these controls that is offered. It asks for what the page shows, and never for what is due by now. */
  press(...names) {
    this.#ask(names.map((name) => this.#request(name)).find(Boolean));
  }

  /** `targets` has the episode that each verdict is for. */
  show(offered, targets) {
    this.#offered = offered;
    this.#targets = targets;
    for (const name of CONTROLS) $(name).disabled = !this.#request(name);
    write($("start").firstChild, STARTS[offered.start] ?? "Start");
    for (const [name, [forThis, forLast]] of Object.entries(VERDICTS)) {
      write($(name).firstChild, targets[name]?.last ? forLast : forThis);
      write($(name).querySelector("small"), targets[name] ? `episode ${targets[name].index}` : "");
    }
  }

  #request(control) {
    if (control in VERDICTS) return this.#targets[control] && { name: control, episode: this.#targets[control].index };
    return this.#offered[control] && { name: this.#offered[control] };
  }

  #ask(request) {
    if (request) this.#send({ type: "request", ...request });
    else play("refused");
  }

  #key(event) {
    const typing = event.target.matches("input[type=text]");
    if (event.key === "Escape" || (event.code === "Space" && !typing)) {
      event.preventDefault();
      if (!event.repeat) this.stop();
      return;
    }
    const name = KEYS[event.code];
    const meantForFocused = name === "start" && event.target.matches("button");
    const plain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
    const applies = document.body.dataset.tab === "live" || (name === "pause" && !typing);
    if (name && plain && applies && !meantForFocused) this.press(name);
  }
}
