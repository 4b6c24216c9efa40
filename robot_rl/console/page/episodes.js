// The Episodes tab: the chosen episode, its verdicts and its note, and the keys.

import { Catalogue, ending, length, title } from "./catalogue.js";
import { $, call, fill, make, reporting, showEnding, toast, write } from "./dom.js";
import { Player } from "./player.js";

const REFRESH_MS = 5000;
const ROW_KEYS = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };
const FRAME_KEYS = { ArrowLeft: -1, ArrowRight: 1 };
const FIELD_KEYS = { "/": "search", n: "note" };

const path = (row) => `episodes/${encodeURIComponent(row.id)}`;
const showReview = (sentences) => fill($("review"), sentences, (text) => make("li", "", text));

function applies(verdict, row) {
  if (row.discarded) return verdict === "restore";
  if (verdict === "revert") return row.ending !== row.first_ending;
  return verdict !== "restore" && verdict !== row.ending;
}

export class Episodes {
  #player = new Player();
  #catalogue = new Catalogue(reporting((key) => this.#choose(key)));
  #chosen = null;
  #drafts = new Map(); // from a row's key to its note, until that is saved
  #saving = new Map(); // the drafts that are on their way
  #requests = Promise.resolve();
  #farewell = ""; // once the job has ended, what stands in for its server
  #timer;

  constructor() {
    const save = reporting(() => this.#saveNotes());
    $("note").oninput = () => this.#drafts.set(this.#chosen, $("note").value);
    $("save-note").onclick = $("note").onblur = save;
    addEventListener("pagehide", save);
    for (const button of $("verdicts").children) button.onclick = reporting(() => this.#judge(button.dataset.verdict));
    addEventListener("keydown", (event) => this.#key(event));
  }

  /** A running job adds episodes, so the list is read again while it is shown. */
  setShown(shown) {
    clearInterval(this.#timer);
    this.#player.pause();
    if (!shown || this.#farewell) return;
    reporting(() => this.#refresh())();
    this.#timer = setInterval(() => document.hidden || this.#refresh().catch(() => {}), REFRESH_MS);
  }

  /** The job's last listing stays on the page. `command` opens the same episodes again. */
  finish({ listing, review = [], command }) {
    this.#farewell = `The job has finished. To play or mark its episodes, run: ${command}`;
    this.setShown(false);
    $("playback").hidden = $("timeline").hidden = true;
    this.#take(listing);
    showReview(review);
  }

  /** One after the other, so that an old listing never replaces a newer one. */
  #inTurn(request) {
    const done = this.#requests.then(request);
    this.#requests = done.catch(() => {});
    return done;
  }

  #refresh() {
    return this.#inTurn(async () => {
      this.#take(await call("episodes"));
      call("review").then(showReview, () => {}); // it reads every demo, which the list must not wait for
    });
  }

  #take({ episodes, damaged }) {
    fill($("damaged"), damaged, (text) => make("li", "", text));
    this.#catalogue.show(episodes.toReversed());
    if (this.#catalogue.row(this.#chosen)) this.#describe();
    else this.#catalogue.move(-Infinity);
  }

  async #choose(key) {
    const row = this.#catalogue.row(key);
    this.#chosen = key;
    this.#catalogue.highlight(key);
    $("player").hidden = false;
    $("nothing").hidden = true;
    $("note").value = this.#drafts.get(key) ?? row.note;
    this.#describe();
    await this.#play(row);
  }

  async #play(row) {
    this.#player.pause();
    // One whose arrays are damaged cannot be played, and can still be discarded.
    const traces = !this.#farewell && (await call(path(row)).catch((error) => toast(error.message, true)));
    if (row.key !== this.#chosen) return;
    $("playback").hidden = $("timeline").hidden = !traces;
    if (traces) this.#player.open(path(row), traces);
  }

  #describe() {
    const row = this.#catalogue.row(this.#chosen);
    const by = row.operators.length ? [`by ${row.operators.join(", ")}`] : [];
    write($("title"), title(row));
    showEnding($("ending"), ending(row));
    write($("facts"), [row.task, [length(row), ...by].join(" "), `peak ${row.peak_force.toFixed(1)} N`].join(" · "));
    write($("flag"), this.#farewell || row.damage || row.doubt);
    // Each keeps its place, so that a second click cannot land on another.
    for (const button of $("verdicts").children) {
      button.disabled = Boolean(this.#farewell) || !applies(button.dataset.verdict, row);
    }
  }

  async #judge(verdict) {
    const row = this.#catalogue.row(this.#chosen);
    const { id } = await this.#inTurn(() => call(`${path(row)}/verdict`, { verdict })).finally(() => this.#refresh());
    toast(`${title(row)} is marked.`);
    if (id !== row.id && row.key === this.#chosen) await this.#play(this.#catalogue.row(row.key));
  }

  /** It leaves at once, since the page may be closing. */
  async #saveNotes() {
    for (const [key, text] of [...this.#drafts]) {
      if (this.#saving.get(key) === text) continue;
      this.#saving.set(key, text);
      await call(`${path(this.#catalogue.row(key))}/note`, { text })
        .then(() => this.#refresh())
        .finally(() => this.#saving.delete(key));
      if (this.#drafts.get(key) === text) this.#drafts.delete(key);
      toast("The note is saved.");
    }
  }

  #key(event) {
    const { key, target } = event;
    if (document.body.dataset.tab !== "episodes" || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("input[type=text]")) {
      if (key === "Enter") target.blur();
      return;
    }
    if (target.matches("select")) return;
    if (key in ROW_KEYS) this.#catalogue.move(ROW_KEYS[key]);
    else if (key in FRAME_KEYS) this.#player.step(FRAME_KEYS[key]);
    else if (key in FIELD_KEYS) $(FIELD_KEYS[key]).focus();
    else return;
    event.preventDefault();
  }
}
