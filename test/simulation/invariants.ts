export class Violation extends Error {
  constructor(invariant, detail) {
    super(`${invariant}: ${detail}`);
  }
}

/** Judges a run from outside, by the databases' rows, the calls that are made and the sandbox's state. */
export class Invariants {
  violation = undefined;
  #world;
  /** The changing calls that the sandbox has taken. One is `late` if its sender lost its turn while it was on its way. */
  #taken = [];

  constructor(world) {
    this.#world = world;
  }

  #break(invariant, detail) {
    this.violation ??= new Violation(invariant, detail);
  }

  afterWrite({ machine }) {
    if (machine.active.length > 1) this.#break("one active taskset", machine.active.map(({ id }) => id).join(" and "));
  }

  /** For a taskset that has ended there is no lease, and `cancel` tries again to give its nodes back. */
  #holdsLease(process) {
    if (process.command === "cancel") return true;
    return process.machine.tasksets.some(({ worker }) => this.#world.workers.get(worker) === process);
  }

  #hasTurn({ machine }) {
    const holder = this.#world.pods.drainer();
    return machine.tasksets.some(({ id }) => holder === id);
  }

  onSent(call) {
    const { process, name, changing } = call;
    if (!changing) return;
    if (!this.#holdsLease(process)) this.#break("only a lease's holder acts", `${process.name} sent ${name}`);
    call.hadTurn = this.#hasTurn(process) || call.sentAt < process.blindUntil;
    if (name.includes("/pods/") && !call.hadTurn) {
      this.#break("one machine drains at a time", `${process.name} sent ${name} out of its turn`);
    }
  }

  onServed(call) {
    const { process, name, changing, hadTurn } = call;
    // A write to the Lease is conditional, and may itself be what ends the turn.
    if (!changing || name.includes("/leases") || call.fault === "expired-token") return;
    const late = !this.#holdsLease(process) || (hadTurn && !this.#hasTurn(process));
    this.#taken.push({ ...call, late });
    if (late && call.status < 300) this.#world.note("a call that was on its way landed late");
  }

  beforeKubernetesChange(request) {
    if (request.method === "DELETE") this.#beforeDeletion(request.path);
    if (request.method === "PUT" && request.path.endsWith("/daytwo-drain")) this.#beforeLeaseWrite(request);
  }

  #beforeLeaseWrite({ path, body }) {
    const { metadata, spec } = this.#world.pods.get(path);
    if (metadata.resourceVersion !== body.metadata.resourceVersion || !spec) return;
    const lasts = Date.parse(spec.renewTime) + spec.leaseDurationSeconds * 1000 > this.#world.scheduler.now;
    if (lasts && spec.holderIdentity !== body.spec.holderIdentity) {
      this.#break("one machine drains at a time", `${body.spec.holderIdentity} took ${spec.holderIdentity}'s turn`);
    }
  }

  /** Every pod is under the budget, so an eviction is the only way for one to go. */
  #beforeDeletion(path) {
    const { scenario, pods, cluster } = this.#world;
    const [, kind, name] = /\/(pods|nodes)\/([^/?]+)/.exec(path) ?? [];
    if (kind === "pods" && scenario.options.forceEviction) this.#world.note("a pod was deleted by force");
    else if (kind === "pods") this.#break("no budget is broken", `${name} was deleted`);
    if (kind !== "nodes" || pods.on(name).length === 0) return;

    const { metadata, spec } = pods.get(path);
    const instance = spec.providerID.split("/").at(-1);
    const order = this.#taken.find(({ body }) => body.includes("Action=Terminate") && body.includes(instance));
    const group = cluster.nodeGroups.get(metadata.labels["eks.amazonaws.com/nodegroup"]);
    // At the end of a roll, EKS takes its surge back without evicting.
    if (!order && group?.updates.some((each) => each.type === "VersionUpdate" && each.status === "InProgress")) return;
    const cause =
      order ?? this.#taken.findLast(({ name }) => /^DELETE .*node-groups|^(Update|Delete)AutoScalingGroup/.test(name));
    const after = `${cause?.late ? "a late " : ""}${cause?.name}`;
    this.#break("no budget is broken", `${name} (${instance}) went with its pods, after ${after}`);
  }

  expectEnded() {
    const [left] = this.#world.machines.flatMap(({ active }) => active);
    if (left) this.#break("every taskset ends", `${left.id} is still ${left.status}`);
  }

  expectConverged({ status, said }) {
    const { pods, sandbox } = this.#world;
    const groups = sandbox.cloud.regions.flatMap(({ autoScalingGroups }) => [...autoScalingGroups.values()]);
    const left = [
      status !== "unchanged" && `it gave ${status}. ${said ?? ""}`,
      ...pods
        .get("/api/v1/nodes")
        .items.map(({ metadata, spec }) => spec.unschedulable && `${metadata.name} is cordoned`),
      ...groups.map(({ name, suspended }) => suspended.length > 0 && `${name} has ${suspended} suspended`),
    ].filter(Boolean);
    if (left.length > 0) this.#break("the same apply converges", left.join("; "));
  }
}
