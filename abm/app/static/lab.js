// The state of the page, and the clock that asks for frames. Every other part reads it and listens.

import { Connection } from "./connection.js";
import { save } from "./dom.js";
import { updatedDrawing } from "./drawing.js";
import { glide } from "./glide.js";
import { History } from "./history.js";

const POLL_MS = 80;
const SLIDER_MS = 100; // the least time between two steps of a drag, since a link holds each
const LONGEST_FRAME_MS = 250;

export class Lab extends EventTarget {
  catalogue = null; // what can be chosen
  scene = null; // what stays the same for a run
  plan = null; // how to repeat the run so far
  cards = null; // the panels, row by row
  frame = null; // the present
  drawing = null; // the agents' places and ties
  theory = null;
  history = new History();
  playing = false;
  speed = 1;

  #closing = new AbortController();
  /** For listeners on the document, which must go when the page does. */
  closed = this.#closing.signal;

  #connection;
  #latest = null; // the last frame from Python, towards which `frame` may be gliding
  #lastCommand = null;
  #glide = null;
  #hover = null;
  #owed = 0; // rounds
  #wanted = false; // a frame, even if no round is owed
  #pending = false; // theory
  #sweeping = false;
  #settling = false; // the layout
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
    const reply = this.#connection.ask(command, args, options);
    this.#lastCommand = reply;
    this.#send();
    this.#announce();
    return reply;
  }

  /** The commands that Python has not answered, each with its arguments. */
  get unanswered() {
    return this.#connection.unanswered.map(({ command, args }) => [command, args]);
  }

  /** Resolves once every command so far has been answered. */
  commandsAnswered() {
    return this.#lastCommand;
  }

  play(playing) {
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

  /** Show a message, which is an error unless it is a `notice`. With no text, hide the last. */
  tell(text, { notice = false } = {}) {
    this.emit("message", { text, notice });
  }

  /** The address that opens this run. */
  get address() {
    return `${location.origin}${location.pathname}?${this.plan.link}&speed=${this.speed}`;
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
    return Boolean(file);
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
    this.#wanted ||= this.#settling && !this.#connection.sent;
    this.#connection.repeatIfLost();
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
    const moving = this.#undrawn || this.#glide || this.#settling;
    const unfinished = sent || hasWaiting || moving || this.#owed >= 1 || this.#pending;
    this.emit("busy", Boolean(this.playing ? sent?.command || hasWaiting : unfinished));
  }

  #send() {
    const rounds = Math.floor(this.#owed);
    const due = this.scene && (rounds > 0 || this.#wanted);
    const hasCommand = this.#connection.hasCommandDue(this.playing ? SLIDER_MS : 0);
    if (this.#connection.sent || !(due || hasCommand)) return;
    this.#connection.send({ rounds, hover: this.#hover }, hasCommand);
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
    if (reply.frame && (reply.scene || this.scene) && this.catalogue) this.#take(reply);
    // A step is finished even if it takes several frames.
    if (request?.goal && reply.frame && !reply.scene && !reply.error && !reply.frame.stopped) {
      this.#owed += Math.max(0, request.goal - reply.frame.round);
    }
    if (reply.error && !request?.quiet) this.tell(reply.error);
    else if (reply.notice) this.tell(reply.notice, { notice: true });
    else if (request?.command && !request.quiet) this.tell();
    if (!reply.frame || reply.frame.stopped) this.play(false);
    this.#send();
  }

  #take(reply) {
    const smooth = this.playing && !reply.cards;
    this.#glide = smooth ? glide(this.frame, reply.frame, this) : null;
    this.frame = this.#latest = reply.frame;
    this.history.add(reply.rows);
    this.#pending = reply.pending;
    this.#sweeping = reply.experiment.running;
    this.#settling = reply.settling;
    this.#undrawn = true;
    this.drawing = updatedDrawing(this.drawing, reply.drawing, reply.settling);
    this.plan = reply.plan ?? this.plan;
    this.cards = reply.cards ?? this.cards;
    this.speed = reply.speed ?? this.speed;
    if (reply.scene) {
      this.scene = reply.scene;
      this.theory = null;
      this.#hover = null;
      this.#owed = 0;
      this.emit("scene");
    }
    if ("theory" in reply) this.theory = reply.theory; // null if the last no longer applies
    if (reply.cards) this.emit("cards");
    if (reply.plan) {
      this.emit("plan", reply);
      this.emit("transport");
    }
    this.emit("experiment", reply.experiment);
  }
}
