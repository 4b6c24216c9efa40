// Dragging a crop's box on a picture.

import { clamp } from "./dom.js";

const MIN_SIDE = 0.021; // of the camera's frame: a crop needs 0.02, after rounding
export const WHOLE = [0, 0, 1, 1];

/** `picture` shows the part `extent` of a frame. `moved` gets each new box, in shares of the whole frame. */
export function dragBoxes(picture, extent, moved, done) {
  const [left, top, right, bottom] = extent;
  picture.onpointerdown = (down) => {
    const bounds = picture.getBoundingClientRect();
    const share = (at, low, high) => clamp(Number((low + at * (high - low)).toFixed(3)), low, high);
    const point = ({ clientX, clientY }) => [
      share((clientX - bounds.left) / bounds.width, left, right),
      share((clientY - bounds.top) / bounds.height, top, bottom),
    ];
    const [x0, y0] = point(down);
    picture.setPointerCapture(down.pointerId);
    picture.onpointermove = (event) => {
      const [x1, y1] = point(event);
      if (Math.min(Math.abs(x1 - x0), Math.abs(y1 - y0)) < MIN_SIDE) return;
      moved([Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)]);
    };
    picture.onlostpointercapture = () => {
      picture.onpointermove = null;
      done();
    };
  };
}
