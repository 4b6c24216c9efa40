import { $, call, toast, write } from "./dom.js";
import { Episodes } from "./episodes.js";
import { Guide } from "./guide.js";
import { Live } from "./live.js";

const JOBS = { train: "Training", record: "Recording", trials: "Trials", cell: "Cell", serve: "Serving", teach: "Teaching", guide: "Guide", browse: "Episode browser" };

const about = await call("about").catch((error) => {
  toast(`${error.message} Reload the page.`, true);
  throw error;
});
const running = !["browse", "guide"].includes(about.job);
const episodes = about.episodes && new Episodes();

function showTab(chosen) {
  document.body.dataset.tab = chosen;
  for (const tab of ["live", "episodes"]) {
    $(tab).hidden = tab !== chosen;
    $(`tab-${tab}`).setAttribute("aria-pressed", tab === chosen);
  }
  $("brief").hidden = chosen === "live";
  if (episodes) episodes.setShown(chosen === "episodes");
}

document.title = `${about.name} · robot_rl`;
write($("name"), about.name);
write($("job"), [JOBS[about.job], about.robot].filter(Boolean).join(" · "));
$("tabs").hidden = !(running && episodes);
for (const tab of ["live", "episodes"]) $(`tab-${tab}`).onclick = () => showTab(tab);
// A button that kept the focus after a click would be pressed again by Enter.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
if (about.job === "guide") new Guide();
else showTab(running ? "live" : "episodes");
if (running) new Live(about, (farewell) => farewell.listing && episodes.finish(farewell));
