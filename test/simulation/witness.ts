const isAwake = ({ over, frozenUntil = 0 }, now) => !over && frozenUntil <= now;

/** Notes the meetings that troubles lead to but cannot force, so that a run's mix is counted and not assumed. */
export class Witness {
  #world;

  constructor(world) {
    this.#world = world;
  }

  beforeEvent({ process }) {
    if (!process?.frozenUntil) return;
    process.frozenUntil = undefined;
    const taskset = process.machine.tasksets.find(({ id }) => id === process.held);
    if (!taskset || this.#world.workers.get(taskset.worker) === process) return;
    this.#world.note("a stalled process woke without its lease", process.name);
    if (taskset.status === "reaped") this.#world.note("a stalled process woke after the reaping", process.name);
  }

  afterWrite(process, { id, status, worker, ending, was }) {
    const { workers, machines, scheduler } = this.#world;
    const note = (happening) => this.#world.note(happening, id);
    const former = workers.get(was.worker);
    if (worker && workers.get(worker) === process) process.held = id;
    if (status !== was.status && !["pending", "running"].includes(status)) note(`a taskset: ${status}`);
    if (!was.status && process.command === "retry") note("a retry made a taskset");
    if (!was.status && machines.every(({ active }) => active.length > 0)) note("both machines had an active taskset");
    if (ending === "reaped" && !was.ending && former && isAwake(former, scheduler.now)) {
      note(former === process ? "a worker reaped its own taskset" : "the reaper took a live worker's taskset");
    }
    if (!worker || !former || former === process) return;
    if (was.ending) note("a cancel or a reaping was taken over");
    else if (!ending) note("a worker took over");
  }

  onServed({ process, name, status }) {
    const { pods } = this.#world;
    if (name.endsWith("/eviction") && status === 429) this.#world.happenings.add("an eviction was refused");
    const holder = name.startsWith("GET") && name.endsWith("/daytwo-drain") && pods.drainer();
    if (holder && !process.machine.tasksets.some(({ id }) => id === holder)) {
      this.#world.happenings.add("a machine found the other draining");
    }
  }

  onExit({ command, machine }, { status }) {
    if (command === "apply" && status === "refused" && machine.active.length > 0) {
      this.#world.note("a second apply was refused");
    }
  }
}
