// The Episodes tab: the list, and the verdicts and notes on the chosen one.

import { $, call, fill, make, showEnding, toast, write } from "./dom.js";
import { Player } from "./player.js";

const REFRESH_MS = 5000;
const PURPOSES = { demo: "Demo", training: "Episode", trial: "Trial" };
const FILTERS = {
  all: () => true,
  demos: (row) => row.purpose === "demo",
  successes: (row) => !row.discarded && row.ending === "success",
  others: (row) => !row.discarded && row.ending !== "success",
  takeovers: (row) => row.purpose !== "demo" && row.takeover_steps > 0,
  discarded: (row) => row.discarded,
};

const title = (row) => `${PURPOSES[row.purpose]} ${row.index}`;
const ending = (row) => (row.discarded ? "discard" : row.ending);
const length = (row) => `${row.steps} steps${row.purpose !== "demo" && row.takeover_steps ? `, ${row.takeover_steps} taken over` : ""}`;
const reporting = (work) => (...given) => work(...given).catch((error) => toast(error.message, true));

export class Episodes {
  #player = new Player();
  #rows = [];
  #chosen = null;
  #asked = null;
  #timer;

  constructor() {
    $("filter").onchange = () => this.#list();
    const save = reporting(() => this.#change("note", { text: $("note").value }, "The note is saved."));
    $("save-note").onclick = save;
    $("note").onkeydown = (event) => event.key === "Enter" && save();
    for (const button of $("verdicts").children) {
      button.onclick = reporting(() => this.#change("verdict", { verdict: button.dataset.verdict }, "Marked."));
    }
  }

  /** A running job adds episodes, so the list is read again while it is shown. */
  setShown(shown) {
    clearInterval(this.#timer);
    this.#player.pause();
    if (!shown) return;
    reporting(() => this.#refresh())();
    this.#timer = setInterval(() => document.hidden || this.#refresh().catch(() => {}), REFRESH_MS);
  }

  async #refresh() {
    const { episodes, damaged } = await call("episodes");
    this.#rows = episodes.reverse();
    fill($("damaged"), damaged, (text) => make("li", "", text));
    this.#list();
    if (!this.#asked && episodes.length) await this.#choose(episodes[0].id);
  }

  #list() {
    const rows = this.#rows.filter(FILTERS[$("filter").value]);
    write($("count"), rows.length === this.#rows.length ? String(rows.length) : `${rows.length} of ${this.#rows.length}`);
    fill($("list"), rows, (row) => {
      const details = make("small", "", [length(row), row.note].filter(Boolean).join(" · "));
      const chip = showEnding(make("span", "chip"), ending(row));
      const button = make("button", row.discarded ? "discarded" : "", make("b", "", title(row)), chip, details);
      button.dataset.id = row.id;
      button.onclick = reporting(() => this.#choose(row.id));
      return button;
    });
    for (const button of $("list").children) button.setAttribute("aria-current", button.dataset.id === this.#chosen);
    this.#describe();
  }

  async #choose(id) {
    this.#asked = id;
    const path = `episodes/${encodeURIComponent(id)}`;
    // One whose arrays are damaged cannot be played, and can still be discarded.
    const traces = await call(path).catch((error) => toast(error.message, true));
    if (id !== this.#asked) return;
    this.#chosen = id;
    $("player").hidden = false;
    $("nothing").hidden = true;
    $("playback").hidden = $("timeline").hidden = !traces;
    $("note").value = this.#rows.find((row) => row.id === id)?.note ?? "";
    this.#list();
    if (traces) this.#player.open(path, traces);
  }

  #describe() {
    const row = this.#rows.find(({ id }) => id === this.#chosen);
    if (!row) return;
    const by = row.operators.length ? [`by ${row.operators.join(", ")}`] : [];
    write($("title"), title(row));
    showEnding($("ending"), ending(row));
    write($("facts"), [row.task, [length(row), ...by].join(" "), `peak ${row.peak_force.toFixed(1)} N`].join(" · "));
    for (const button of $("verdicts").children) {
      button.hidden = (button.dataset.verdict === "restore") !== row.discarded;
      button.disabled = button.dataset.verdict === row.ending;
    }
  }

  async #change(what, body, done) {
    const { id } = await call(`episodes/${encodeURIComponent(this.#chosen)}/${what}`, body);
    await this.#refresh();
    if (id !== this.#chosen) await this.#choose(id);
    toast(done);
  }
}
