const SECOND = 1000;
/** How many times people start again after a command has ended badly. */
const PATIENCE = 2;

/** A process that freezes between its last look at the Lease and a call cannot know. That is a few queries' time. */
const BLIND_MS = 10;

const WEIGHTS = {
  crash: 5,
  stall: 4,
  stallPastExpiry: 3,
  stallAtCall: 2,
  badConnection: 3,
  loseReply: 3,
  failUpdate: 2,
  hangUpdate: 2,
  raceReaper: 3,
  cancel: 2,
  secondApply: 1,
  secondMachine: 4,
  shutBudget: 1,
};

/** Everything that goes wrong in a run, and what people do about it. Each trouble strikes a while after the last. */
export class Troubles {
  #world;
  #random;
  #ahead;
  #trigger;
  #patience = PATIENCE;
  /** Faults for the next calls. */
  #faults = [];
  #remedies = [];
  /** How many changing calls to AWS are let go before one is held up. */
  #ambush = -1;

  constructor(world, random) {
    this.#world = world;
    this.#random = random;
    const drawn = Array.from({ length: random.between(2, 5) }, () => random.weighted(WEIGHTS));
    // These lie in wait for the next update, of which there may be only one.
    for (const name of drawn.filter((each) => each.endsWith("Update"))) this[name]();
    this.#ahead = drawn.filter((each) => !each.endsWith("Update"));
    this.#arm();
    this.#countStruckUpdates();
    world.meddle = (event) => this.#meddle(event);
    world.onExit = (process, outcome) => this.#react(process, outcome);
  }

  stop() {
    const world = this.#world;
    world.meddle = world.onExit = () => {};
  }

  mend() {
    for (const remedy of this.#remedies) remedy();
    this.#world.pods.allow(1);
    this.#world.pods.hurry();
  }

  /** Most strike at a changing call or just after it. The deadline is for when no more of those come. */
  #arm() {
    const { between, pick } = this.#random;
    const { scheduler, scenario } = this.#world;
    this.#trigger = {
      changes: between(0, pick([0, 2, 8])),
      events: between(0, pick([0, 1, 8, 60])),
      deadline: scheduler.now + between(10 * SECOND, pick([60 * SECOND, scenario.expiry])),
    };
  }

  #meddle(event) {
    const { process, kind, call } = event;
    if (!process || event.seen) return;
    event.seen = true;
    const trigger = this.#trigger;
    if (kind === "call" && call.changing) trigger.changes--;
    const isNear = trigger.changes < 0 || this.#world.scheduler.now > trigger.deadline;
    if (process.mishap && process.mishap.events-- === 0) this[process.mishap.name](process);
    else if (this.#ahead.length > 0 && isNear && trigger.events-- === 0) {
      this[this.#ahead.shift()](process);
      this.#arm();
    }
    if (kind === "call" && call.changing && call.validFor < Infinity && this.#ambush-- === 0) this.stall(process, 600);
    if (kind === "database" && process.frozenUntil) process.blindUntil = process.frozenUntil + BLIND_MS;
    if (kind !== "call" || process.over || (this.#faults[0] === "lose-reply" && !call.changing)) return;
    call.fault = this.#faults.shift();
    if (!call.fault) return;
    this.#world.note(`a call met: ${call.fault}`, call.name);
    this.#world.scheduler.noteChange();
  }

  /** The reaper and `cancel` are over too soon for a trouble to find them by chance. */
  #launch(machine, command, afterMs, more = {}) {
    const { chance, pick, between } = this.#random;
    const process = this.#world.launch(machine, command, afterMs, more);
    if (["reap", "cancel"].includes(command) && chance(0.3)) {
      process.mishap = { name: pick(["crash", "crash", "stall"]), events: between(1, pick([10, 60])) };
    }
  }

  #react({ machine, command }, { status }) {
    const { chance, pick, between } = this.#random;
    const next = status === "paused" ? "resume" : pick(["retry", "apply"]);
    const isOwed =
      status === "paused" || (["failed", "cancelled", "reaped", "error"].includes(status) && command !== "resume");
    if (isOwed && chance(0.6) && this.#patience-- > 0) this.#launch(machine, next, between(0, pick([1, 90]) * SECOND));
  }

  /** What is done about a process that has fallen silent, if anything. */
  #takeOver({ machine }, withinMs) {
    const { weighted, between } = this.#random;
    const [here, elsewhere] = this.#from(machine);
    const afterMs = between(0, withinMs);
    const choice = weighted({ resume: 5, cancel: 1, apply: 1, elsewhere: 2, reap: 1, nothing: 1 });
    if (choice === "elsewhere") this.#launch(elsewhere, "apply", afterMs);
    else if (choice === "reap") this.#launch(here, "reap", this.#world.scenario.expiry + afterMs);
    else if (choice !== "nothing") this.#launch(here, choice, afterMs);
  }

  #from(machine) {
    return [machine, this.#world.machines.find((other) => other !== machine)];
  }

  #freeze(process, ms) {
    process.frozenUntil = this.#world.scheduler.now + ms;
    this.#world.note(`${roleOf(process)} stalled`, `${process.name} for ${ms} ms`);
  }

  #countStruckUpdates() {
    const { faults } = this.#world.sandbox.cloud;
    const strike = faults.strikeUpdate.bind(faults);
    faults.strikeUpdate = (action) => {
      const struck = strike(action);
      if (struck) this.#world.note(struck.kind === "fail-update" ? "an update failed" : "an update hung", action);
      return struck;
    };
  }

  #strikeUpdate(kind) {
    const remove = this.#world.sandbox.inject({ action: "*", kind, times: 1 });
    this.#remedies.push(remove);
    return remove;
  }

  crash(process) {
    process.over = true;
    this.#world.note(`${roleOf(process)} crashed`, process.name);
    this.#takeOver(process, 20 * SECOND);
  }

  stall(process, longest = this.#random.pick([20, 150])) {
    const ms = this.#random.between(7, longest) * SECOND;
    this.#freeze(process, ms);
    this.#takeOver(process, ms);
  }

  /** After the last look at its leases, where nothing can stop the call. */
  stallAtCall() {
    this.#ambush = this.#random.between(0, this.#random.pick([0, 3, 8]));
  }

  stallPastExpiry(process) {
    const { between, pick } = this.#random;
    const { expiry, updateTimeMs } = this.#world.scenario;
    const reapMs = expiry + 2 * updateTimeMs;
    this.#freeze(process, reapMs + between(0, pick([1, 60]) * SECOND));
    this.#launch(process.machine, pick(["reap", "apply"]), reapMs);
  }

  badConnection() {
    const { between, pick } = this.#random;
    const kinds = pick([["throttle"], ["server-error"], ["drop", "hang"], ["expired-token"], ["throttle", "drop"]]);
    this.#faults.push(...Array.from({ length: between(1, pick([3, 20])) }, () => pick(kinds)));
  }

  loseReply() {
    this.#faults.push(...Array(this.#random.between(1, 3)).fill("lose-reply"));
  }

  failUpdate() {
    this.#strikeUpdate("fail-update");
  }

  hangUpdate() {
    const { between, chance } = this.#random;
    const { scheduler, scenario } = this.#world;
    const run = this.#strikeUpdate("stall-update");
    if (chance(0.5)) scheduler.after(between(0, 2 * scenario.expiry), { run });
  }

  /** With an expiry so short that it takes a live worker's taskset for stalled. */
  raceReaper({ machine }) {
    this.#launch(machine, "reap", 0, { expiry: this.#random.pick([1, 1, 2 * SECOND]) });
  }

  cancel({ machine }) {
    this.#launch(machine, "cancel", 0);
  }

  secondApply({ machine }) {
    this.#launch(machine, this.#random.pick(["apply", "resume"]), 0);
  }

  secondMachine({ machine }) {
    this.#launch(this.#from(machine)[1], "apply", 0);
  }

  shutBudget() {
    this.#world.pods.allow(0);
    this.#world.note("the budget was shut midway");
  }
}

const roleOf = ({ command }) => ({ reap: "the reaper", cancel: "cancel" })[command] ?? "a worker";
