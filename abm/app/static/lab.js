// The state of the page, and the clock that asks for frames. Every other part reads it and listens.

import { Connection } from "./connection.js";
import { save } from "./dom.js";
import { glide } from "./glide.js";
import { History } from "./history.js";

const POLL_MS = 80;
const PATIENCE_MS = 5000;
const LONGEST_FRAME_MS = 250;

export class Lab extends EventTarget {
  catalogue = null; // what can be chosen
  scene = null; // what stays the same for a run
  frame = null; // the present
  theory = null;
  history = new History();
  link = "";
  playing = false;
  speed = 1;

  #closing = new AbortController();
  /** For listeners on the document, which must go when the page does. */
  closed = this.#closing.signal;

  #connection;
  #latest = null; // the last frame from Python, towards which `frame` may be gliding
  #glide = null;
  #hover = null;
  #owed = 0; // rounds
  #wanted = false; // a frame, even if no round is owed
  #pending = false; // theory
  #sweeping = false;
  #undrawn = false;
  #clock = performance.now();
  #repliedAt = 0;
  #animation;

  constructor(model) {
    super();
    this.#connection = new Connection(model, (reply, request) => this.#receive(reply, request));
    this.#animation = requestAnimationFrame(this.#tick);
  }

  on(name, listener) {
    this.addEventListener(name, (event) => listener(event.detail));
  }

  emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }

  /** Run a command of session.py. With `quiet`, the caller shows any error. */
  ask(command, args, options) {
    if (this.#waited() > PATIENCE_MS) this.#connection.giveUp();
    const reply = this.#connection.ask(command, args, options);
    this.#send();
    this.#announce();
    return reply;
  }

  play(playing) {
    if (this.#waited() > PATIENCE_MS) this.#connection.giveUp();
    this.playing = playing;
    this.#owed = 0;
    this.#announce();
    this.emit("transport");
  }

  /** Pause, and go on by about a twentieth of a second's worth of rounds. */
  step() {
    const owed = this.playing ? 0 : this.#owed;
    this.play(false);
    this.#owed = owed + this.stepRounds;
    this.#send();
    this.#announce();
  }

  get stepRounds() {
    return 10 ** Math.max(0, Math.floor(Math.log10(this.speed / 10)));
  }

  reset() {
    this.play(false);
    return this.ask("reset");
  }

  setSpeed(speed) {
    this.speed = speed;
    this.emit("transport");
  }

  /** Have frames carry the details of this agent, or of none. */
  inspect(index) {
    this.#wanted ||= index !== this.#hover;
    this.#hover = index;
  }

  /** Ask for a frame even if the model is paused. */
  refresh() {
    this.#wanted = true;
  }

  async download(name) {
    const { file } = await this.ask("download", { name });
    if (file) save(name, file);
  }

  close() {
    this.#closing.abort();
    cancelAnimationFrame(this.#animation);
    this.#connection.close();
  }

  #waited() {
    return this.#connection.sent ? performance.now() - this.#connection.sent.time : 0;
  }

  // A hidden tab gets no ticks, so it asks for nothing.
  #tick = (now) => {
    this.#animation = requestAnimationFrame(this.#tick);
    if (this.playing) {
      const most = Math.max(2, (this.speed * LONGEST_FRAME_MS) / 1000);
      this.#owed = Math.min(
        most,
        this.#owed + (this.speed * Math.max(0, now - this.#clock)) / 1000,
      );
    }
    this.#clock = now;
    this.#wanted ||= (this.#pending || this.#sweeping) && now - this.#repliedAt > POLL_MS;
    const undrawn = this.#undrawn || this.#glide;
    if (this.#glide) this.frame = this.playing ? this.#glide(now) : this.#latest;
    if (this.frame === this.#latest) this.#glide = null;
    this.#undrawn = false;
    this.#send(); // first, so that Python works on the next frame while this one is drawn
    if (undrawn) this.emit("frame");
    this.emit("waiting", this.#waited());
    this.#announce();
  };

  /** Say whether the page still lags behind what its user asked for. */
  #announce() {
    const { sent, hasWaiting } = this.#connection;
    const unfinished = sent || this.#undrawn || this.#glide || this.#owed >= 1 || this.#pending;
    this.emit("busy", Boolean(this.playing ? sent?.command || hasWaiting : unfinished));
  }

  #send() {
    const rounds = Math.floor(this.#owed);
    const due = this.scene && (rounds > 0 || this.#wanted);
    if (this.#connection.sent || !(due || this.#connection.hasWaiting)) return;
    this.#connection.send({ rounds, hover: this.#hover });
    this.#connection.sent.goal = this.playing ? 0 : this.frame?.round + rounds;
    this.#owed -= rounds;
    this.#wanted = false;
  }

  #receive(reply, request) {
    this.#repliedAt = performance.now();
    if (reply.catalogue && !this.catalogue) {
      this.catalogue = reply.catalogue;
      this.emit("catalogue");
    }
    if (reply.frame && this.catalogue) this.#take(reply);
    // A step is finished even if it takes several frames.
    if (request?.goal && reply.frame && !reply.scene && !reply.error && !reply.frame.stopped) {
      this.#owed += Math.max(0, request.goal - reply.frame.round);
    }
    if (request?.command && !request.quiet) this.emit("message", reply.error);
    else if (reply.error && !request?.command) this.emit("message", reply.error);
    if (!reply.frame || reply.frame.stopped) this.play(false);
    this.#send();
  }

  #take(reply) {
    const smooth = this.playing && !reply.scene && this.frame.field === reply.frame.field;
    this.#glide = smooth ? glide(this.frame, reply.frame, this) : null;
    this.frame = this.#latest = reply.frame;
    this.history.add(reply.rows);
    this.#pending = reply.pending;
    this.#sweeping = reply.experiment.running;
    this.#undrawn = true;
    if (reply.scene) {
      this.scene = reply.scene;
      this.theory = null;
      this.#hover = null;
      this.#owed = 0;
      this.speed = reply.scene.speed ?? this.speed;
      this.emit("scene");
    }
    this.theory = reply.theory ?? this.theory;
    if (reply.link) {
      this.link = reply.link;
      this.emit("transport");
    }
    this.emit("experiment", reply.experiment);
  }
}
