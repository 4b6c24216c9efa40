// The 3D view. It is drawn on a plain canvas, since WebGL without a GPU would take the cores from the control loop.

import { colour } from "./charts.js";
import { $, clamp, legend } from "./dom.js";

const DRAW_MS = 190;
const METRES_PER_NEWTON = 0.004;
const MIN_NEWTONS = 1;
const CORNERS = [[1, 1], [1, -1], [-1, -1], [-1, 1]];

const add = (...vectors) => [0, 1, 2].map((axis) => vectors.reduce((sum, vector) => sum + vector[axis], 0));
const times = (factor, vector) => vector.map((value) => factor * value);
const dot = (one, other) => one.reduce((sum, value, axis) => sum + value * other[axis], 0);
const middleOf = ({ low, high }) => times(0.5, add(low, high));
const shade = (rgb, light) => `rgb(${rgb.map((share) => 40 + 215 * share * light).join(" ")})`;

/** The four corners of each of a box's six faces, and the way that it faces. */
function faces({ middle, edges }) {
  return edges.flatMap((edge, axis) =>
    [edge, times(-1, edge)].map((out) => {
      const [across, along] = [edges[(axis + 1) % 3], edges[(axis + 2) % 3]];
      return { out, corners: CORNERS.map(([a, b]) => add(middle, out, times(a, across), times(b, along))) };
    }),
  );
}

function asBox(bounds) {
  const half = (axis) => [0, 1, 2].map((each) => (each === axis ? (bounds.high[axis] - bounds.low[axis]) / 2 : 0));
  return { middle: middleOf(bounds), edges: [0, 1, 2].map(half) };
}

export class Scene {
  #canvas = $("scene-view");
  #pen = this.#canvas.getContext("2d");
  #view = { turn: -0.6, tilt: 0.4, zoom: 1 };
  #arm;
  #drawnAt = -Infinity;
  #camera;

  constructor() {
    const names = { Workspace: "green", Target: "blue", Force: "red", Policy: "violet" };
    legend($("scene-legend"), Object.entries(names).map(([name, tone]) => [name, colour(tone)]));
    this.#canvas.onpointerdown = ({ pointerId }) => this.#canvas.setPointerCapture(pointerId);
    this.#canvas.onpointermove = ({ buttons, movementX, movementY }) => {
      if (buttons) this.#look({ turn: this.#view.turn - movementX / 100, tilt: clamp(this.#view.tilt + movementY / 100, -0.2, 1.5) });
    };
    this.#canvas.onwheel = (event) => {
      event.preventDefault();
      this.#look({ zoom: clamp(this.#view.zoom * Math.exp(-event.deltaY / 500), 0.08, 6) });
    };
    $("scene-zoom").onclick = () => this.#look({ zoom: this.#view.zoom < 1 ? 1 : 0.2 });
  }

  show(arm) {
    this.#arm = arm;
    if (performance.now() - this.#drawnAt > DRAW_MS) this.#draw();
  }

  #look(change) {
    Object.assign(this.#view, change);
    if (this.#arm) this.#draw();
  }

  #draw() {
    const { workspace, shapes, position, target, push, intent } = this.#arm;
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    if (!(width && height) || document.hidden) return;
    this.#drawnAt = performance.now();
    Object.assign(this.#canvas, { width, height }); // which also clears it
    const size = Math.hypot(...add(workspace.high, times(-1, workspace.low)));
    this.#aim(middleOf(workspace), (this.#view.zoom * Math.min(width, height)) / (1.3 * size));
    this.#pen.lineCap = this.#pen.lineJoin = "round";
    const depth = ({ middle, ends }) => dot(middle ?? times(0.5, add(...ends)), this.#camera.back);
    for (const shape of shapes.toSorted((one, other) => depth(one) - depth(other))) this.#solid(shape);
    this.#outline(workspace, "green");
    for (const box of workspace.keep_out) this.#outline(box, "amber");
    if (!position) return;
    this.#line([position, position], colour("text"), 7);
    if (target) this.#line([target, target], colour("blue"), 7);
    if (intent) this.#arrow(position, times(size / 3, intent), "violet");
    if (push && Math.hypot(...push) > MIN_NEWTONS) this.#arrow(position, times(METRES_PER_NEWTON, push), "red");
  }

  /** Look at `centre`, with so many pixels to a metre. There is no perspective. */
  #aim(centre, scale) {
    const { turn, tilt } = this.#view;
    const right = [-Math.sin(turn), Math.cos(turn), 0];
    const level = [Math.cos(turn), Math.sin(turn), 0];
    const back = add(times(Math.cos(tilt), level), [0, 0, Math.sin(tilt)]);
    const up = add(times(-Math.sin(tilt), level), [0, 0, Math.cos(tilt)]);
    this.#camera = { centre, scale, right, up, back };
  }

  #project(point) {
    const { centre, scale, right, up } = this.#camera;
    const offset = add(point, times(-1, centre));
    return [this.#canvas.width / 2 + scale * dot(offset, right), 0.58 * this.#canvas.height - scale * dot(offset, up)];
  }

  #trace(points) {
    this.#pen.beginPath();
    for (const point of points) this.#pen.lineTo(...this.#project(point));
  }

  #line(points, style, width) {
    this.#trace(points);
    const [x, y] = this.#project(points.at(-1));
    this.#pen.lineTo(x + 0.01, y); // so that a line of no length is a dot
    Object.assign(this.#pen, { strokeStyle: style, lineWidth: width }).stroke();
  }

  #solid(shape) {
    if (shape.ends) return this.#line(shape.ends, shade(shape.colour, 0.7), 2 * shape.radius * this.#camera.scale);
    for (const { out, corners } of faces(shape)) {
      const facing = dot(out, this.#camera.back) / Math.hypot(...out);
      if (!(facing > 0)) continue;
      this.#trace(corners);
      Object.assign(this.#pen, { fillStyle: shade(shape.colour, 0.4 + 0.5 * facing) }).fill();
    }
  }

  #outline(bounds, tone) {
    for (const { corners } of faces(asBox(bounds))) this.#line([...corners, corners[0]], colour(tone), 1);
  }

  #arrow(from, way, tone) {
    const tip = add(from, way);
    this.#line([from, tip], colour(tone), 3);
    this.#line([add(from, times(0.85, way)), tip], colour(tone), 8);
  }
}
