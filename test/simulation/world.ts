import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readRequest } from "../../src/engine/request.ts";
import { DaytwoError } from "../../src/model/errors.ts";
import { keepNodesInStep } from "../../src/sandbox/eks/nodes/registration.ts";
import { startSandbox } from "../../src/sandbox/index.ts";
import { COMMANDS } from "./commands.ts";
import { Invariants, Violation } from "./invariants.ts";
import { Machine } from "./machine.ts";
import { hostPods } from "./pods.ts";
import { Witness } from "./witness.ts";

/** Far more than any run takes that ends. */
const MAX_STEPS = 60_000;
const IN_MEMORY = existsSync("/dev/shm") ? "/dev/shm" : tmpdir();

const read = (file, options = {}) => readRequest([{ name: "cluster.json", text: JSON.stringify(file) }], options);

/** One cluster, two machines, and the daytwo processes on them. */
export class World {
  invariants = new Invariants(this);
  #witness = new Witness(this);
  /** The process behind each worker's name. */
  workers = new Map();
  trace = [];
  /** What has really happened, as opposed to what was drawn. */
  happenings = new Set();
  steps = 0;
  /** Told of each event before it is run, and may kill or freeze its process or strike its call. */
  meddle = (_event) => {};
  onExit = (_process, _outcome) => {};
  machines = [];
  #folder = mkdtempSync(join(IN_MEMORY, "daytwo-simulation-"));
  processes = [];

  constructor(scenario, scheduler, network) {
    Object.assign(this, { scenario, scheduler, network, asked: read(scenario.after, scenario.options) });
  }

  async start(podStartMs) {
    const { scenario, scheduler, network, invariants } = this;
    const { workloads, updateTimeMs, expiry } = scenario;
    const { clock } = scheduler;
    const clusters = [read(scenario.before).desired];
    this.sandbox = network.sandbox = await startSandbox({ clusters, workloads, updateTimeMs, clock, latencyMs: 0 });
    const { cloud, endpoint } = this.sandbox;
    [{ region: this.region, cluster: this.cluster }] = cloud.clusters();
    this.pods = hostPods(cloud, this.cluster, podStartMs, (request) => invariants.beforeKubernetesChange(request));
    this.machines = ["a", "b"].map(
      (name) => new Machine(name, { endpoint, clock, expiry, region: "us-west-2", home: join(this.#folder, name) }),
    );
    network.onSent = (call) => invariants.onSent(call);
    network.onServed = (call) => {
      invariants.onServed(call);
      this.#witness.onServed(call);
      const { process, name, status, fault, changing } = call;
      this.log(`${process.name} ${changing ? "! " : ""}${name} → ${[fault, status].filter(Boolean).join(" ")}`);
      if (changing && status < 300 && !name.includes("/leases")) scheduler.noteChange();
    };
  }

  log(line) {
    this.trace.push(`${new Date(this.scheduler.now).toISOString().slice(8, 23)} ${line}`);
  }

  note(happening, detail = "") {
    this.happenings.add(happening);
    this.log(`* ${happening} ${detail}`);
  }

  /** Starts a command on a machine after a while, and gives its process. */
  launch(machine, command, afterMs = 0, more = {}) {
    const { scheduler, asked, scenario } = this;
    const process = { name: `${machine.name}${this.processes.length + 1}:${command}`, machine, command };
    this.processes.push(process);
    const exit = (outcome) => {
      Object.assign(process, { over: true, outcome });
      this.log(`${process.name} exits: ${outcome.status} ${outcome.said ?? ""}`);
      this.#witness.onExit(process, outcome);
      this.onExit(process, outcome);
    };
    const fail = (error) => {
      if (error instanceof DaytwoError)
        return exit({ status: error.kind === "refused" ? "refused" : "error", said: error.message });
      this.invariants.violation ??= new Violation("no command crashes", `${process.name}: ${error.stack}`);
    };
    const boot = async () => {
      const context = await machine.newContext();
      const run = () =>
        void COMMANDS[command](context, { ...asked, options: scenario.options, ...more }).then(exit, fail);
      this.log(`${process.name} starts`);
      scheduler.noteChange();
      scheduler.after(0, { kind: "start", process, run });
    };
    scheduler.after(afterMs, { run: boot });
    return process;
  }

  /** Runs until nothing is left to happen, and throws at the first step that breaks an invariant. */
  async settle() {
    const { scheduler, invariants, sandbox } = this;
    for (let event = scheduler.next(); event && !invariants.violation; event = scheduler.next()) {
      const { process, kind } = event;
      if (++this.steps > MAX_STEPS) throw new Violation("every taskset ends", `${process?.name} goes on and on`);
      sandbox.cloud.timeline.settle();
      this.meddle(event);
      if (process?.over || process?.frozenUntil > scheduler.now) continue;
      this.#witness.beforeEvent(event);
      await scheduler.run(event);
      if (kind === "database") this.#afterWrite(process);
    }
    keepNodesInStep(sandbox.cloud, this.region, this.cluster);
    if (scheduler.escape ?? invariants.violation) throw scheduler.escape ?? invariants.violation;
    const stuck = this.processes.find(({ over }) => !over);
    if (stuck) throw new Violation("every taskset ends", `${stuck.name} waits for what the scheduler will never bring`);
  }

  #afterWrite(process) {
    for (const row of process.machine.reread()) {
      const { id, status, worker, ending } = row;
      if (worker && !this.workers.has(worker)) this.workers.set(worker, process);
      this.log(`${process.name} writes ${id}: ${ending ? `being ${ending}` : status}, ${worker ? "held" : "not held"}`);
      this.#witness.afterWrite(process, row);
    }
    this.invariants.afterWrite(process);
  }

  async close() {
    for (const machine of this.machines) await machine.close();
    await this.sandbox?.close();
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
