// Talks to the Python session, one request at a time, so that neither side can fall behind.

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

export class Connection {
  #model;
  #waiting = [];
  #sent = null;
  #listener;

  /** `onReply` also hears the answers to other views of the same widget, as in a notebook. */
  constructor(model, onReply) {
    this.#model = model;
    this.#listener = (message, buffers) => {
      const reply = unpack(message, buffers);
      const request = this.#sent?.id === reply.id ? this.#sent : null;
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

  get hasWaiting() {
    return this.#waiting.length > 0;
  }

  /** Queue a command. It takes the place of the last one if they have the same `key`. */
  ask(command, args = {}, { key, data, quiet } = {}) {
    if (key && this.#waiting.at(-1)?.key === key) this.#waiting.pop().resolve({});
    return new Promise((resolve) =>
      this.#waiting.push({ command, args, key, data, quiet, resolve }),
    );
  }

  /** Send the next command, or else a bare request for a frame. */
  send(frame) {
    const request = this.#waiting.shift() ?? { resolve() {} };
    this.#sent = { ...request, id: Math.random(), time: performance.now() };
    const message = { ...frame, id: this.#sent.id, do: request.command, args: request.args };
    this.#model.send(message, undefined, request.data && [request.data]);
  }

  /** Stop waiting for an answer that may have been lost while the line was down. */
  giveUp() {
    this.#sent?.resolve({});
    this.#sent = null;
  }

  close() {
    this.#model.off("msg:custom", this.#listener);
  }
}
