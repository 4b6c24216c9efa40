// Teleop by keyboard, touch and gamepad. Whatever might hide a release lets go of everything.

import { $, clamp, make, write } from "./dom.js";
import { Gamepad } from "./gamepad.js";

const PERIOD_MS = 40;
const AXES = ["x", "y", "z", "roll", "pitch", "yaw"];
// Each key's axis, its sign, and its row and column on the pad.
const KEYS = {
  KeyQ: [5, 1, 1, 1], KeyW: [0, 1, 1, 2], KeyE: [5, -1, 1, 3], KeyR: [2, 1, 1, 4], KeyI: [4, 1, 1, 7],
  KeyA: [1, 1, 2, 1], KeyS: [0, -1, 2, 2], KeyD: [1, -1, 2, 3], KeyF: [2, -1, 2, 4],
  KeyJ: [3, -1, 2, 6], KeyK: [4, -1, 2, 7], KeyL: [3, 1, 2, 8],
};
const HALF_TURN = [-1, -1, 1, -1, -1, 1];
const GRIP = "KeyG";
// A key begins at the lowest speed, so that a tap is a fine step, and then eases in.
const FINE = 0.2;
const [FINE_MS, EASE_MS] = [150, 250];

export class Drive {
  #held = new Map(); // from a key or a pointer to the key that it stands for, and when it went down
  #buttons = { [GRIP]: $("grip") };
  #gamepad = new Gamepad();
  #on = false;
  #seen = 0;
  #pushing = false;
  #signs;
  #send;
  #about;
  #controls;
  arm = 0;

  constructor(about, send, controls) {
    this.#about = about;
    this.#send = send;
    this.#controls = controls;
    this.#buildPad();
    // The twin's first camera looks back at the arm, so left and right are then as in its picture.
    const { facing = about.robot === "twin", speed = $("speed").value } = JSON.parse(localStorage.getItem(this.#place)) ?? {};
    this.#face(facing && about.frame === "base");
    $("speed").value = speed;
    this.#showSpeed();
    $("facing").hidden = about.frame !== "base";
    $("facing").onclick = () => (this.#face(this.#signs !== HALF_TURN), this.#remember());
    $("driving").onclick = () => this.#toggle();
    $("speed").oninput = () => (this.#showSpeed(), this.#remember());
    $("arm").hidden = about.arms.length < 2;
    $("arm").onclick = () => this.#nextArm();
    $("grip").hidden = !about.arms[0].gripper;
    addEventListener("keydown", (event) => this.#key(event));
    addEventListener("keyup", (event) => this.#letGo(event.code));
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => this.#letGo(event.pointerId));
    for (const type of ["blur", "pagehide", "contextmenu"]) addEventListener(type, () => this.release());
    document.addEventListener("visibilitychange", () => this.release());
    setInterval(() => this.#report(), PERIOD_MS);
    this.show(null);
  }

  /** Zero now. A key that is still down counts again only when it is pressed anew. */
  release() {
    this.#held.clear();
    this.#gamepad.release();
    this.#push(Array(6).fill(0), false);
  }

  /** Take the cell's newest state, or null if there is none. */
  show(state) {
    const on = Boolean(state?.driving);
    if (on !== this.#on) this.release();
    this.#on = on;
    this.#seen = state?.at ?? 0;
    $("driving").setAttribute("aria-checked", on);
    for (const button of Object.values(this.#buttons)) button.disabled = !on;
    let hint = this.#gamepad.connected ? "Hold a key, or use the gamepad." : "Hold a key, or press a gamepad's button to wake it.";
    if (!document.hasFocus()) hint = "No focus, so no input. Click the page to go on.";
    if (!on) hint = state?.another_drives ? "Another page drives. Switch it on to take its place." : "Switch it on for keyboard, touch and gamepad.";
    write($("drive-hint"), hint);
  }

  /** For x, y and z, the key that pushes along it and the one that pushes against it. */
  get keys() {
    const key = (axis, sign) => Object.keys(KEYS).find((code) => KEYS[code][0] === axis && KEYS[code][1] === sign).slice(3);
    return [0, 1, 2].map((axis) => [1, -1].map((sign) => key(axis, sign * this.#signs[axis])));
  }

  /** Where an operator stands at one robot says nothing of another. */
  get #place() {
    return `drive/${this.#about.robot}/${this.#about.name}`;
  }

  #remember() {
    localStorage.setItem(this.#place, JSON.stringify({ facing: this.#signs === HALF_TURN, speed: $("speed").value }));
  }

  #showSpeed() {
    write($("speed-value"), `${$("speed").value}%`);
  }

  get #attended() {
    return document.hasFocus() && !document.hidden && document.body.dataset.tab === "live";
  }

  #buildPad() {
    for (const [code, [, , row, column]] of Object.entries(KEYS)) {
      const button = make("button", "", make("kbd", "", code.slice(3)), make("span"));
      button.style.gridArea = `${row} / ${column}`;
      button.tabIndex = -1;
      $("pad").append((this.#buttons[code] = button));
    }
    for (const [code, button] of Object.entries(this.#buttons)) {
      button.onpointerdown = (event) => event.button || this.#hold(event.pointerId, code);
      button.onpointerleave = (event) => this.#letGo(event.pointerId);
      // A long touch would open a menu.
      button.oncontextmenu = (event) => (event.preventDefault(), event.stopPropagation());
    }
  }

  #face(facing) {
    this.release();
    this.#signs = facing ? HALF_TURN : Array(6).fill(1);
    $("facing").setAttribute("aria-pressed", facing);
    for (const [code, [axis, sign]] of Object.entries(KEYS)) {
      write(this.#buttons[code].lastChild, `${sign * this.#signs[axis] > 0 ? "+" : "−"}${AXES[axis]}`);
    }
  }

  #key(event) {
    // macOS sends no keyup for a key that is let go while Command is down.
    if (event.ctrlKey || event.metaKey || event.altKey) this.release();
    else if (event.repeat || !this.#attended) return;
    else if (event.code === "KeyT") this.#toggle();
    else if (event.code in this.#buttons) this.#hold(event.code, event.code);
  }

  #toggle() {
    this.release();
    this.#send({ type: "drive", on: !this.#on });
  }

  #nextArm() {
    this.release();
    this.arm = 1 - this.arm;
    write($("arm"), `Arm ${this.arm + 1}`);
    $("grip").hidden = !this.#about.arms[this.arm].gripper;
  }

  #hold(holder, code) {
    if (!this.#on) return;
    this.#held.set(holder, { code, since: performance.now() });
    this.#report();
  }

  #letGo(holder) {
    if (this.#held.delete(holder)) this.#report();
  }

  #report() {
    const pad = this.#gamepad.read();
    if (pad.stop) return this.#controls.stop();
    if (!(this.#on && this.#attended)) return this.release();
    for (const names of pad.presses) this.#controls.press(...names);
    const speed = $("speed").value / 100;
    const held = new Map([...this.#held.values()].map(({ code, since }) => [code, performance.now() - since]));
    const axes = pad.axes.map((value) => value * speed);
    for (const [code, ms] of held) {
      if (code in KEYS) axes[KEYS[code][0]] += KEYS[code][1] * (FINE + (speed - FINE) * clamp((ms - FINE_MS) / EASE_MS));
    }
    this.#push(axes.map((value) => clamp(value, -speed, speed)), pad.grip || held.has(GRIP), true);
  }

  /** Zeros are sent `steadily` too while driving, or a first press of the grip would look like a stuck button. */
  #push(axes, grip, steadily = false) {
    if (!(steadily || this.#pushing)) return;
    this.#pushing = grip || axes.some(Boolean);
    const turned = axes.map((value, axis) => value * this.#signs[axis]);
    this.#send({ type: "push", arm: this.arm, axes: turned, grip, seen: this.#seen });
    for (const [code, [axis, sign]] of Object.entries(KEYS)) {
      this.#buttons[code].classList.toggle("pushed", axes[axis] * sign > 0);
    }
    $("grip").classList.toggle("pushed", grip);
  }
}
