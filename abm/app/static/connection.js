// Talks to the Python session, one request at a time, so that neither side can fall behind.

import { isOffline } from "./server.js";

const FIRST_REPEAT_MS = 1500;
const LONGEST_REPEAT_MS = 6000;

const TYPES = {
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** Put back the arrays that `pack` in widget.py took out. */
function unpack(value, buffers) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((item) => unpack(item, buffers));
  if ("$buffer" in value) {
    const { buffer, byteOffset, byteLength } = buffers[value.$buffer];
    return new TYPES[value.type](buffer.slice(byteOffset, byteOffset + byteLength));
  }
  return Object.fromEntries(Object.entries(value).map(([k, item]) => [k, unpack(item, buffers)]));
}

/** Python carries out each numbered request only once, so a lost one can safely be repeated. */
export class Connection {
  #model;
  #view = String(Math.random());
  #number = 0;
  #heard = new Map(); // the number of the latest reply to each view
  #waiting = [];
  #sent = null;
  #commandSentAt = 0;
  #listener;

  /** `onReply` also hears the answers to other views of the same widget, as in a notebook. */
  constructor(model, onReply) {
    this.#model = model;
    this.#listener = (message, buffers) => {
      if (message.number <= this.#heard.get(message.view)) return; // the answer to a repeat
      this.#heard.set(message.view, message.number);
      const reply = unpack(message, buffers);
      const request = reply.view === this.#view ? this.#sent : null;
      if (request) this.#sent = null;
      request?.resolve(reply);
      onReply(reply, request);
    };
    model.on("msg:custom", this.#listener);
  }

  /** The request that awaits its answer, if any. */
  get sent() {
    return this.#sent;
  }

  /** The commands that have not been answered, in order. */
  get unanswered() {
    return [this.#sent, ...this.#waiting].filter((request) => request?.command);
  }

  get hasWaiting() {
    return this.#waiting.length > 0;
  }

  /** Whether a command is ready. A lone one with a `key` waits `gapMs` after the one before. */
  hasCommandDue(gapMs) {
    const mayBeReplaced = this.#waiting.length === 1 && this.#waiting[0].key;
    return mayBeReplaced ? performance.now() - this.#commandSentAt >= gapMs : this.hasWaiting;
  }

  /** Queue a command. It takes the place of the last one if they have the same `key`. */
  ask(command, args = {}, { key, data, quiet } = {}) {
    if (key && this.#waiting.at(-1)?.key === key) this.#waiting.pop().resolve({});
    return new Promise((resolve) =>
      this.#waiting.push({ command, args, key, data, quiet, resolve }),
    );
  }

  /** Ask for a frame, with the next command or without. */
  send(frame, withCommand) {
    const request = withCommand ? this.#waiting.shift() : { resolve() {} };
    const time = performance.now();
    if (withCommand) this.#commandSentAt = time;
    const [view, number] = [this.#view, ++this.#number];
    const message = { ...frame, view, number, do: request.command, args: request.args };
    this.#sent = { ...request, message, time, repeatAt: time + FIRST_REPEAT_MS };
    this.#transmit();
  }

  /** A request or its answer is lost if the line drops. Python may also be busy, so back off. */
  repeatIfLost() {
    const [sent, now] = [this.#sent, performance.now()];
    if (!sent) return;
    if (isOffline()) sent.repeatAt = 0; // so that it goes as soon as the line is back
    if (isOffline() || now < sent.repeatAt) return;
    sent.repeatAt = now + Math.min(now - sent.time, LONGEST_REPEAT_MS);
    this.#transmit();
  }

  close() {
    this.#model.off("msg:custom", this.#listener);
  }

  #transmit() {
    const { message, data } = this.#sent;
    // Solara would queue it, and a queue holds up every message for 3 s after reconnecting.
    if (isOffline()) return;
    this.#model.send(message, undefined, data && [data]);
  }
}
