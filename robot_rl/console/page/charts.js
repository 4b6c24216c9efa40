// Charts, by plotly.js. It is large, so it loads only when the first one is drawn. It reads markup in its labels,
// so it is given numbers and our own words alone.

import { make } from "./dom.js";

const style = getComputedStyle(document.documentElement);
export const colour = (name) => style.getPropertyValue(`--${name}`).trim();

let loading;
const plots = new Map();

function loadPlotly() {
  return (loading ??= new Promise((resolve, reject) => {
    const script = Object.assign(make("script"), { src: "page/plotly.js", onload: resolve });
    script.onerror = () => reject((loading = null));
    document.head.append(script);
  }));
}

export function axis(title, more = {}) {
  const look = { gridcolor: colour("raised"), zeroline: false, nticks: 6, ticks: "outside", ticklen: 3, tickcolor: colour("card") };
  return { title: { text: title, standoff: 4, font: { size: 11 } }, ...look, ...more };
}

export function line(x, y, color, more = {}) {
  return { type: "scatter", mode: x.length > 1 ? "lines" : "markers", x, y, line: { color, width: 2 }, ...more };
}

const resized = new ResizeObserver((entries) => entries.forEach(({ target }) => paint(target)));

async function paint(box) {
  if (!box.clientWidth || !(await loadPlotly().then(() => true, () => false))) return;
  if (!plots.has(box)) return;
  const { traces, layout } = plots.get(box);
  const look = {
    width: box.clientWidth,
    height: box.clientHeight,
    margin: { l: 44, r: 8, t: 4, b: 34 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: style.fontFamily, size: 11, color: colour("muted") },
    showlegend: false,
  };
  if (!box.firstChild) box.append(make("div"));
  await Plotly.react(box.firstChild, traces, { ...look, ...layout }, { staticPlot: true });
}

export function clear(box) {
  resized.unobserve(box);
  plots.delete(box);
  box.replaceChildren();
}

export function draw(box, traces, layout) {
  plots.set(box, { traces, layout });
  resized.observe(box);
  return paint(box);
}
