// An episode's views: on one side what is left of the camera's frame, to draw on; on the other what the policy gets.

import { WHOLE, dragBoxes } from "./boxes.js";
import { $, call, make, place, toast, write } from "./dom.js";

/** An image that has one request under way at most, so that scrubbing never queues up frames, or a stop behind them. */
function lazyImage() {
  const image = make("img");
  let wanted, loading;
  const next = () => {
    loading = wanted !== image.getAttribute("src");
    if (loading) image.src = wanted;
  };
  image.alt = "";
  image.onload = image.onerror = next;
  return { image, show: (address) => ((wanted = address), loading || next()) };
}

function copy(text) {
  navigator.clipboard.writeText(text).then(
    () => toast("Copied."),
    () => toast("The browser refused. Select the text, and copy it.", true),
  );
}

class View {
  #source = lazyImage();
  #effect = lazyImage();
  #box = make("div", "box");
  #label = make("span", "name");

  constructor(view, crops, changed) {
    Object.assign(this, { view, crops });
    // The part of the camera's frame that the picture to draw on shows.
    this.extent = view.video ? WHOLE : view.crop;
    const name = make("span", "name", `${view.source} · ${view.video ? "camera" : "as stored"}`);
    const source = make("div", "picture source", this.#source.image, this.#box, name);
    dragBoxes(source, this.extent, (box) => ((crops[view.name] = box), changed(false)), () => changed(true));
    this.element = make("div", "view", source, make("div", "picture effect", this.#effect.image, this.#label));
  }

  show(path, step) {
    const { name, crop, width, height } = this.view;
    const [left, top, right, bottom] = this.extent;
    const drawn = this.crops[name];
    const address = (more) => `${path}/picture?${new URLSearchParams({ view: name, step, ...more })}`;
    this.#source.show(address({ whole: true }));
    this.#effect.show(address(drawn ? { crop: drawn } : {}));
    this.#box.hidden = !drawn && String(crop) === String(this.extent);
    place(this.#box, (drawn ?? crop).map((at, i) => (i % 2 ? (at - top) / (bottom - top) : (at - left) / (right - left))));
    write(this.#label, `${drawn ? "new crop" : name} · ${width} × ${height}`);
  }
}

export class Crops {
  #crops = {};
  #views = [];
  #described = "";
  #path;
  #step = 0;

  constructor() {
    $("copy-command").onclick = () => copy($("crop-command").textContent);
    $("copy-keys").onclick = () => copy($("crop-keys").textContent);
    $("undo-crops").onclick = () => {
      for (const name of Object.keys(this.#crops)) delete this.#crops[name];
      this.#changed(true);
    };
  }

  /** Crops are kept for the next episode of the same views, to see whether they suit it too. */
  open(path, views) {
    this.#path = path;
    if (JSON.stringify(views) === this.#described) {
      if (Object.keys(this.#crops).length) this.#describe(); // the episode may lie in another folder
      return;
    }
    this.#described = JSON.stringify(views);
    this.#crops = {};
    this.#views = views.map((view) => new View(view, this.#crops, (done) => this.#changed(done)));
    $("views").replaceChildren(...this.#views.map((view) => view.element));
    $("crop-result").hidden = true;
    const coarse = views.some((view) => !view.video) ? " With no uncropped video, it is cut from the stored view." : "";
    write($("crop-hint"), views.length ? `Drag on a frame to try a crop.${coarse}` : "This episode has no images.");
  }

  show(step) {
    this.#step = step;
    for (const view of this.#views) view.show(this.#path, step);
  }

  #changed(done) {
    this.show(this.#step);
    if (done) this.#describe();
  }

  async #describe() {
    try {
      const { keys, command } = await call(`${this.#path}/crops`, { crops: this.#crops });
      write($("crop-program"), command.slice(0, -keys.length));
      write($("crop-keys"), keys);
      $("crop-result").hidden = !Object.keys(this.#crops).length;
    } catch (error) {
      toast(error.message, true);
    }
  }
}
