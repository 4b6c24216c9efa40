// The list of episodes, and its filters. A row keeps its element, so the list stays where it was scrolled to.

import { $, make, showEnding, write } from "./dom.js";

const PURPOSES = { demo: "Demo", training: "Episode", trial: "Trial" };

export const title = (row) => `${PURPOSES[row.purpose]} ${row.index}`;
export const ending = (row) => (row.discarded ? "discard" : row.ending);
const takenOver = (row) => row.purpose !== "demo" && row.takeover_steps > 0;
export const length = (row) => `${row.steps} steps${takenOver(row) ? `, ${row.takeover_steps} taken over` : ""}`;
const flag = (row) => (row.damage ? "Damaged" : row.doubt ? "Too short?" : "");

const FILTERS = {
  all: () => true,
  demos: (row) => row.purpose === "demo",
  successes: (row) => ending(row) === "success",
  others: (row) => !row.discarded && row.ending !== "success",
  failures: (row) => ending(row) === "failure",
  timeouts: (row) => ending(row) === "timeout",
  takeovers: takenOver,
  noted: (row) => row.note,
  flagged: flag,
  discarded: (row) => row.discarded,
};

export class Catalogue {
  #rows = [];
  #buttons = new Map();
  #listed = [];
  #chosen = null;
  #choose;

  /** `choose` is called with the key of the row that the operator picks. */
  constructor(choose) {
    this.#choose = choose;
    $("filter").onchange = $("search").oninput = () => this.#draw(false);
  }

  row(key) {
    return this.#rows.find((row) => row.key === key);
  }

  /** Take the rows, newest first. */
  show(rows) {
    this.#rows = rows;
    this.#draw(true);
  }

  highlight(key) {
    this.#chosen = key;
    this.#draw(false);
    this.#buttons.get(key)?.scrollIntoView({ block: "nearest" });
  }

  /** Pick the listed row that is `places` below the chosen one, or else the nearest. */
  move(places) {
    const place = this.#listed.indexOf(this.#chosen) + places;
    const key = this.#listed[Math.min(Math.max(place, 0), this.#listed.length - 1)];
    if (key && key !== this.#chosen) this.#choose(key);
  }

  /** With `keepChosen`, a row that a verdict takes out of the filter stays until another is picked. */
  #draw(keepChosen) {
    const text = $("search").value.trim().toLowerCase();
    const found = (row) => FILTERS[$("filter").value](row) && `${title(row)} ${row.note}`.toLowerCase().includes(text);
    const stays = keepChosen && this.#listed.includes(this.#chosen) ? this.#chosen : null;
    const rows = this.#rows.filter((row) => found(row) || row.key === stays);
    this.#listed = rows.map((row) => row.key);
    write($("count"), rows.length === this.#rows.length ? String(rows.length) : `${rows.length} of ${this.#rows.length}`);
    const listed = new Set(this.#listed);
    for (const [key, button] of this.#buttons) if (!listed.has(key)) button.remove();
    let next = $("list").firstChild;
    for (const button of rows.map((row) => this.#button(row))) {
      if (button === next) next = next.nextSibling;
      else $("list").insertBefore(button, next);
    }
  }

  #button(row) {
    if (!this.#buttons.has(row.key)) {
      const added = make("button", "", make("b", "", title(row)), make("span", "chip"), make("small"));
      added.onclick = () => this.#choose(row.key);
      this.#buttons.set(row.key, added);
    }
    const button = this.#buttons.get(row.key);
    const [, chip, details] = button.children;
    showEnding(chip, ending(row));
    write(details, [flag(row), length(row), row.note].filter(Boolean).join(" · "));
    button.classList.toggle("discarded", row.discarded);
    button.classList.toggle("flagged", Boolean(flag(row)));
    button.dataset.id = row.id;
    button.setAttribute("aria-current", row.key === this.#chosen);
    return button;
  }
}
