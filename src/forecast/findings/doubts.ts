import { matches } from "../../model/selectors.ts";
import type { Census, Resident } from "../census/census.ts";
import { isDaemon } from "../census/kinds.ts";
import { gatesCreationOf } from "../census/webhooks.ts";
import type { Incident } from "../play/ledger.ts";

/** The Job controller lifts its own at once. */
const JOB_FINALIZER = "batch.kubernetes.io/job-tracking";

const unknown = (code: string, text: string, fix: string, ...objects: string[]): Incident => ({
  code,
  severity: "unknown",
  text,
  fix,
  objects,
});

/** What the forecast cannot tell about a pod that goes, whether by eviction or with its node. */
export function* doubtsAbout(resident: Resident, { gates, workloads, labelsOf }: Census): Generator<Incident> {
  const { pod, kind, next, storage } = resident;
  const { reference, owner } = kind;
  if (pod.mirror) return;
  const finalizers = pod.finalizers.filter((name) => name !== JOB_FINALIZER).join(", ");
  if (finalizers && !isDaemon(kind)) {
    yield unknown(
      "pod-has-finalizer",
      `it does not go until something removes its finalizer ${finalizers}`,
      "See that the controller of that finalizer is running.",
    );
  }
  if (pod.terminating) return;
  if (reference && !owner) {
    yield unknown(
      "owner-not-seen",
      `its ${reference.kind} ${reference.name} was not seen, so it is not known whether that recreates it`,
      `See that it does, or add the ${reference.kind} to the snapshot.`,
    );
  }
  if (isDaemon(kind)) return;
  if (storage.unseen.length > 0) {
    yield unknown(
      "claim-not-seen",
      `its claim ${storage.unseen.join(", ")}, or that claim's volume, was not seen, so it is not known where it can run`,
      "Take the snapshot again, with persistentvolumeclaims and persistentvolumes.",
      ...storage.unseen,
    );
  }
  const { schedulerName, hasResourceClaims } = next.spec;
  const unmodelled =
    (schedulerName !== "default-scheduler" && `the scheduler ${schedulerName}`) ||
    (hasResourceClaims && "the devices that it claims") ||
    (owner?.template?.spec.hasSchedulingGates && "its scheduling gates");
  if (unmodelled && reference) {
    yield unknown(
      "placement-not-modelled",
      `where its replacement goes depends on ${unmodelled}, which the forecast does not model`,
      "Try one such pod's eviction by hand first.",
    );
  }
  for (const { webhook, service } of gates.filter((gate) => !gate.backends && gatesCreationOf(gate, next))) {
    yield unknown(
      "webhook-not-seen",
      `its replacement needs the consent of the webhook ${webhook.name}, whose Service ${service} was not seen`,
      "See that the Service exists, and take the snapshot again with services.",
      webhook.configuration,
    );
  }
  for (const { name, configuration, gatesEvictions, namespaceSelector } of workloads.webhooks) {
    if (!gatesEvictions || !matches(namespaceSelector, labelsOf(pod.namespace))) continue;
    yield unknown(
      "eviction-webhook",
      `the webhook ${name} has a say in its eviction`,
      "See what that webhook holds evictions back for.",
      configuration,
    );
  }
}
