import { canonical } from "../../model/digest.ts";
import { messageOf } from "../../model/errors.ts";
import { holds, timeOf, truth, withConditions } from "../conditions.ts";
import { keyOf, type Pod, type PodStatus, pathOf } from "../pod.ts";
import type { Runtime } from "../runtime.ts";
import { containerStatusesOf } from "../standing.ts";

/** The API server's limit on an event's note. */
const MAX_EVENT_CHARACTERS = 1000;

/** The provider's word on a pod, made whole, and joined with what others have written into its status. */
function statusFor(pod: Pod, told: PodStatus, now: string): PodStatus {
  const live = pod.status?.conditions ?? [];
  const startTime = pod.status?.startTime ?? told.startTime ?? now;
  const { phase = "Pending", reason, message, podIP, podIPs, hostIP, initContainerStatuses } = told;
  const given = told.conditions?.filter(({ type }) => type !== "PodScheduled") ?? [];
  const readiness = given.find(({ type }) => type === "Ready") ?? { type: "Ready", status: truth(false) };
  const shut = pod.spec.readinessGates?.find(({ conditionType }) => !holds([...live, ...given], conditionType));
  const gated = shut && { type: "Ready", status: truth(false), reason: "ReadinessGatesNotReady" };
  const ours = [{ ...readiness, type: "ContainersReady" }, ...given, gated ?? readiness];
  const containerStatuses = told.containerStatuses?.length
    ? told.containerStatuses
    : containerStatusesOf(pod, { ...told, startTime });
  return {
    ...{ phase, reason, message, startTime, podIP, podIPs, hostIP, initContainerStatuses, containerStatuses },
    conditions: withConditions(live, ours, now),
  };
}

/** Writes one pod's status and events, and repeats neither. */
export class Reporter {
  readonly #runtime: Runtime;
  #written: { readonly told: string; readonly version?: string } | undefined;
  readonly #said = new Map<string, string>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** It gives the pod as it is afterwards, and fails as `busy` if that has changed since it was read. */
  async status(pod: Pod, status: PodStatus): Promise<Pod> {
    const { kube, clock } = this.#runtime;
    const { resourceVersion } = pod.metadata;
    const next = statusFor(pod, status, timeOf(clock.now()));
    const told = canonical(next);
    // The API server drops and rounds some of what it is sent, so the pod alone cannot tell that nothing is new.
    if (this.#written?.told === told && this.#written.version === resourceVersion) return pod;
    const patch = {
      metadata: { resourceVersion },
      status: { ...next, reason: next.reason ?? null, message: next.message ?? null },
    };
    const patched = await kube.send<Pod>("PATCH", `${pathOf(pod.metadata)}/status`, patch);
    this.#written = { told, version: patched.metadata.resourceVersion };
    return patched;
  }

  /** An event that is lost costs nothing more. */
  async event({ metadata, spec }: Pod, type: "Normal" | "Warning", reason: string, text: string): Promise<void> {
    const { kube, clock, log } = this.#runtime;
    if (type === "Warning" && this.#said.get(reason) === text) return;
    if (type === "Normal") this.#said.delete(reason.replace(/Success$/, "Failed"));
    this.#said.set(reason, text);
    log[type === "Normal" ? "info" : "warn"]({ pod: keyOf(metadata), reason }, text);
    const { namespace, name, uid } = metadata;
    const now = timeOf(clock.now());
    const event = {
      // Events of the same second are listed by name.
      metadata: { generateName: `${name.slice(0, 40).replace(/[.-]+$/, "")}.${clock.now().toString(16)}` },
      involvedObject: { apiVersion: "v1", kind: "Pod", namespace, name, uid },
      source: { component: "virtual-kubelet", host: spec.nodeName },
      ...{ type, reason, message: text.slice(0, MAX_EVENT_CHARACTERS) },
      ...{ firstTimestamp: now, lastTimestamp: now, count: 1 },
    };
    await kube
      .send("POST", `/api/v1/namespaces/${namespace}/events`, event)
      .catch((error: unknown) => log.debug(`An event was lost: ${messageOf(error)}`));
  }
}
