// Each camera's whole frame, with the crops and the keys' directions drawn on, and its views as the policy gets them.

import { $, fill, make, place } from "./dom.js";

const MIN_LENGTH = 0.3; // of an arrow: a shorter one points into the picture, and says little
const ARROW_PERCENT = 20; // of the picture

export class Cameras {
  #tiles = new Map();
  #arrows = new Map();

  /** `operatorView` names a camera that only the operator has, if there is one. */
  constructor(views, operatorView) {
    for (const source of new Set([...views.map((view) => view.source), operatorView].filter(Boolean))) {
      const own = views.filter((view) => view.source === source);
      const frame = this.#tile(`camera/${source}`, own.length ? source : "overview");
      const insets = own.map((view) => this.#tile(`view/${view.name}`, `${view.name} · ${view.width} × ${view.height}`));
      for (const view of own) place(frame.appendChild(make("div", "box", make("span", "", view.name))), view.crop);
      this.#arrows.set(source, frame.appendChild(make("div", "arrows")));
      frame.hidden = true;
      const figure = make("figure", "", frame, make("div", "views", ...insets));
      figure.hidden = !own.length;
      $("pictures").append(figure);
    }
  }

  async draw(name, blob) {
    const tile = this.#tiles.get(name);
    const image = await createImageBitmap(blob).catch(() => null);
    if (!tile || !image) return;
    const canvas = tile.firstChild;
    if (canvas.width !== image.width || canvas.height !== image.height) {
      Object.assign(canvas, { width: image.width, height: image.height });
      const figure = tile.closest("figure");
      if (tile.parentElement === figure) figure.style.setProperty("--shape", image.width / image.height);
      tile.hidden = figure.hidden = false;
    }
    canvas.getContext("2d").drawImage(image, 0, 0);
    image.close();
  }

  /** A frozen picture must not pass for a live one. */
  showFresh(names) {
    for (const [name, tile] of this.#tiles) tile.classList.toggle("silent", !names.includes(name));
  }

  /** `directions` has, for each camera, where x, y and z lead in its picture. `keys` has each axis's two keys. */
  showKeys(directions, keys) {
    for (const [source, element] of this.#arrows) {
      const arrows = (directions[source] ?? []).flatMap(([right, down], axis) => {
        if (Math.hypot(right, down) < MIN_LENGTH) return [];
        const turn = Math.round(Math.atan2(down, right) * 10) / 10;
        // Height has the outer ring, since it often lies along one of the others in a picture.
        return keys[axis].map((key, side) => ({ key, turn: turn + side * Math.PI, ring: axis === 2 ? 1.8 : 1 }));
      });
      fill(element, arrows, ({ key, turn, ring }) => {
        const arrow = make("kbd", "", key);
        arrow.style.left = `${50 + ring * ARROW_PERCENT * Math.cos(turn)}%`;
        arrow.style.top = `${50 + ring * ARROW_PERCENT * Math.sin(turn)}%`;
        arrow.style.setProperty("--turn", `${turn}rad`);
        return arrow;
      });
    }
  }

  #tile(name, label) {
    const tile = make("div", "picture silent", make("canvas"), make("span", "name", label));
    this.#tiles.set(name, tile);
    return tile;
  }
}
