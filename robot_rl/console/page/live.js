// The Live tab: shows each state that the cell sends, and sounds what has changed.

import { Cameras } from "./cameras.js";
import { axis, clear, colour, draw, line } from "./charts.js";
import { Controls } from "./controls.js";
import { $, fill, legend, make, percent, showEnding, toast, write } from "./dom.js";
import { Drive } from "./drive.js";
import { Gauges } from "./gauges.js";
import { Link } from "./link.js";
import { Scene } from "./scene.js";
import { play, setUpSounds } from "./sounds.js";

const VALUE_SECONDS = 3;
const MAX_VALUES = 200;
const CURVES = { success_rate: ["Success", "green"], alone_rate: ["Alone", "blue"], takeover_rate: ["Takeover", "amber"] };
const LOST = { kind: "lost", title: "No connection", detail: "Input from this page is zero. The arm may still be moving." };
const ENDED = { kind: "ended", title: "Finished", detail: "The job has ended. Its result is in the terminal." };
const TUNES = { stopped: "stopped", lost: "stopped", waiting: "waiting", person: "takeover", policy: "begin" };
const ENDING_TUNES = { success: "success", failure: "failure", timeout: "failure", discard: "discard" };

/** A page that does not drive must not ask for input. */
function asSeenFromHere({ control, driving, another_drives: anotherDrives }, isDevice) {
  if (!control.invites_input || driving || !isDevice) return control;
  const who = anotherDrives ? "Another page drives" : "No page drives";
  if (control.kind === "waiting") return { ...control, title: who, detail: "Press T to drive from this one." };
  return { ...control, detail: `${who}. Press T to drive from this one.` };
}

export class Live {
  #about;
  #cameras;
  #gauges;
  #controls;
  #drive;
  #scene = new Scene();
  #history = {};
  #values = { at: -Infinity, updates: [], means: [] };
  #heard = {};

  /** `finished` is called with the job's last words. */
  constructor(about, finished) {
    this.#about = about;
    const link = new Link({
      state: (state) => this.#show(state),
      history: (history) => this.#showHistory(history),
      picture: (name, blob) => this.#cameras.draw(name, blob),
      answer: ({ text, done }) => (toast(text, !done), done || play("refused")),
      finished: (farewell) => (this.#showLost(true), finished(farewell)),
      lost: (ended) => this.#showLost(ended),
    });
    const send = (message) => link.send(message);
    this.#controls = new Controls(send, () => this.#drive.release());
    this.#drive = new Drive(about, send, this.#controls);
    this.#cameras = new Cameras(about.views, about.operator_view);
    this.#gauges = new Gauges(about.arms);
    $("critic").hidden = about.job !== "train";
    $("practise").hidden = about.job !== "record";
    write($("task"), about.task);
    write($("task-ending"), about.ending);
    setUpSounds();
  }

  #show(state) {
    this.#drive.show(state);
    this.#controls.show(state.offered, state.targets);
    this.#showControl(asSeenFromHere(state, this.#about.is_device));
    if (state.control.kind === "ended") return; // the nodes leave one by one, which is no cause for alarm
    this.#showActor(state.actor);
    this.#showLearner(state.learner, state.at);
    this.#showHealth(state);
    this.#gauges.show(state.arms, this.#drive.arm);
    this.#cameras.showFresh(state.pictures);
    this.#cameras.showKeys(state.driving ? state.directions : {}, this.#drive.keys);
    this.#scene.show(state.arms[this.#drive.arm]);
    write($("coach"), state.coach.text);
    $("coach").classList.toggle("urgent", state.coach.urgent);
    this.#sound("coach", state.coach.text, state.coach.urgent && "waiting");
  }

  #showLost(ended) {
    this.#drive.show(null);
    this.#controls.show({}, {});
    this.#showControl(ended ? ENDED : LOST);
  }

  /** Play `tune` if `value` is not what it was, and this is not the first that the page hears of it. */
  #sound(name, value, tune) {
    if (name in this.#heard && this.#heard[name] !== value && tune) play(tune);
    this.#heard[name] = value;
  }

  #showControl({ kind, title, detail }) {
    if (document.body.dataset.control !== kind) document.body.dataset.control = kind;
    write($("control-title"), title);
    write($("control-detail"), detail);
    write($("brief"), title);
    $("warnings").hidden = kind === "ended";
    this.#sound("control", kind, TUNES[kind]);
  }

  #showActor(actor) {
    const episode = actor && actor.episode.index !== null ? actor.episode : null;
    const training = !actor?.progress && this.#history.episodes;
    write($("episode"), episode ? String(episode.index) : "–");
    write($("step"), episode && !actor.practising ? `${episode.steps} / ${this.#about.max_steps}` : "–");
    const runs = episode && !episode.ending;
    const stepsLeft = this.#about.max_steps - (runs ? episode.steps : 0);
    const timed = (runs || actor?.awaits_push) && !actor.practising;
    write($("time-left"), timed ? `${Math.ceil(stepsLeft * this.#about.period - 1e-6)} s` : "–");
    write($("minutes"), actor ? actor.robot_minutes.toFixed(1) : "–");
    write($("progress-name"), training ? "Alone in a row" : "Progress");
    write($("progress"), training ? String(this.#history.streak) : actor?.progress || "–");
    write($("reward"), episode?.reward?.toFixed(2) ?? "–");
    showEnding($("outcome"), actor?.last?.ending, `Episode ${actor?.last?.index}: `);
    if (episode?.ending) this.#sound("ended", episode.index, ENDING_TUNES[episode.ending]);
    else this.#heard.ended ??= null;
  }

  #showLearner(learner, at) {
    const work = learner?.ready ? `${learner.updates_per_second.toFixed(0)} updates/s` : `${learner?.owed} updates to go`;
    write($("learner"), learner ? `learner: ${work}, on ${learner.device}` : "");
    const [mean, values] = [learner?.metrics.q, this.#values];
    write($("value"), mean === undefined ? "–" : (mean?.toFixed(2) ?? "NaN"));
    if (mean === undefined || at - values.at < VALUE_SECONDS || learner.updates === values.updates.at(-1)) return;
    // Every other point goes, so that the curve still reaches back to the page's opening.
    const thin = (points) => (points.length < MAX_VALUES ? points : points.filter((_, index) => index % 2 === 0));
    this.#values = { at, updates: [...thin(values.updates), learner.updates], means: [...thin(values.means), mean] };
    const layout = { xaxis: axis("updates", { nticks: 4 }), yaxis: axis("", { rangemode: "tozero" }) };
    draw($("values"), [line(this.#values.updates, this.#values.means, colour("violet"))], layout);
  }

  #showHealth({ nodes, actor }) {
    // What the actor waits for is in the banner already.
    const rows = nodes.map((node) => (node.name === "actor" && node.level === "warning" ? { ...node, level: "ok", text: "" } : node));
    fill($("nodes"), rows, ({ name, level, text }) => {
      const row = make("li", "", name, make("span", "", text));
      row.dataset.level = level;
      row.title = text;
      return row;
    });
    const troubled = rows.filter(({ name, level }) => level === "silent" || (level === "warning" && !name.endsWith("controller")));
    const warnings = [...(actor?.warnings ?? []), ...troubled.map(({ name, text }) => `${name}: ${text}`)];
    fill($("warnings"), warnings, (text) => make("li", "", text));
    this.#sound("warnings", warnings.length, warnings.length > this.#heard.warnings && "warning");
  }

  #showHistory(history) {
    this.#history = history;
    if (!history.robot_minutes) {
      legend($("rates"), []);
      return clear($("curves"));
    }
    const curves = Object.entries(CURVES)
      .slice(0, this.#about.job === "record" ? 1 : undefined) // a demonstration is one long takeover
      .map(([key, [name, tone]]) => ({ name, tone: colour(tone), rates: history[key] }));
    legend($("rates"), curves.map(({ name, tone, rates }) => [`${name} ${percent(rates.at(-1))}`, tone]));
    draw($("curves"), curves.map(({ tone, rates }) => line(history.robot_minutes, rates, tone)).reverse(), {
      xaxis: axis("robot-minutes", { rangemode: "tozero" }),
      yaxis: axis("", { range: [-0.04, 1.06], tickformat: ".0%", dtick: 0.5 }),
    });
  }
}
