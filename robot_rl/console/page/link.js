// The WebSocket to the cell. It comes back by itself, unless the job has ended.

const SILENT_MS = 1500;
const RETRY_MS = 1000;
const GOING_AWAY = 1001;

export class Link {
  #socket;
  #watchdog;
  #on;
  #finished = false;

  /** `on` has `state`, `history`, `answer`, `finished`, `picture(name, blob)` and `lost(ended)`. */
  constructor(on) {
    this.#on = on;
    this.#open();
  }

  /** Says whether it left. Nothing is queued: an old request must not move the arm later. */
  send(message) {
    const open = this.#socket.readyState === WebSocket.OPEN;
    if (open) this.#socket.send(JSON.stringify(message));
    return open;
  }

  #open() {
    const socket = (this.#socket = new WebSocket(new URL("live", location.href.replace(/^http/, "ws"))));
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => (typeof data === "string" ? this.#take(JSON.parse(data)) : this.#takePicture(data));
    socket.onclose = ({ code }) => this.#closed(code === GOING_AWAY);
  }

  #take(message) {
    if (this.#finished) return;
    this.#finished = message.type === "finished";
    if (this.#finished) clearTimeout(this.#watchdog);
    if (message.type === "state") {
      clearTimeout(this.#watchdog);
      this.#watchdog = setTimeout(() => this.#on.lost(false), SILENT_MS);
      this.send({ type: "seen", pictures: !document.hidden && document.body.dataset.tab === "live" });
    }
    this.#on[message.type](message);
  }

  #takePicture(data) {
    const bytes = new Uint8Array(data);
    const end = bytes.indexOf(10);
    this.#on.picture(new TextDecoder().decode(bytes.subarray(0, end)), new Blob([bytes.subarray(end + 1)]));
  }

  async #closed(inOrder) {
    if (this.#finished) return;
    clearTimeout(this.#watchdog);
    this.#on.lost(false);
    // A job that goes on starts another server. A refusal means that another job has the port now.
    const reply = await fetch("about", { signal: AbortSignal.timeout(30000) }).catch(() => null);
    if (reply ? reply.status === 403 : inOrder) this.#on.lost(true);
    else setTimeout(() => this.#open(), RETRY_MS);
  }
}
