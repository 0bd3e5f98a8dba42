import { isFinished } from "../../objects.ts";
import type { Job } from "../../schemas.ts";
import type { Store } from "../store.ts";
import { addPod, ownedBy } from "./ownership.ts";

/** Its pods run until an annotation ends them. One that is evicted is replaced, and not counted as a failure. */
export function runJob(store: Store, job: Job): void {
  if (job.status.conditions?.length) return;
  const { parallelism, completions, backoffLimit, suspend } = job.spec;
  const pods = ownedBy(store, "Pod", job);
  const active = pods.filter((pod) => !isFinished(pod));
  const succeeded = pods.filter(({ status }) => status.phase === "Succeeded").length;
  const failed = pods.length - active.length - succeeded;
  // With no number of completions, the first success means that no more pods start.
  const left = completions === undefined ? (succeeded > 0 ? active.length : Infinity) : completions - succeeded;
  const outcome = failed > backoffLimit ? "Failed" : left <= 0 ? "Complete" : undefined;
  const wanted = outcome || suspend ? 0 : Math.min(parallelism, left);

  const { name } = job.metadata;
  const labels = { "job-name": name, "batch.kubernetes.io/job-name": name };
  for (const pod of active.slice(wanted)) store.remove(pod);
  for (let count = active.length; count < wanted; count++) addPod(store, job, { labels });
  const conditions = outcome && [{ type: outcome, status: "True" }];
  store.put({ ...job, status: { active: wanted, succeeded, failed, conditions } });
}
