import { DaytwoError } from "../../../model/errors.ts";
import { isMap } from "../merge-patch.ts";
import { hasOwnKubelet } from "../objects.ts";
import type { KubeObject, Pod } from "../schemas.ts";
import { list, pause, type Work } from "../work.ts";

const POLL_MS = 250;
const QUIET_POLLS = 4;
const MAX_POLLS = 480;
const CONTROLLERS = ["deployments", "replicasets", "statefulsets", "daemonsets"].map((name) => `/apis/apps/v1/${name}`);

const isHandled = ({ spec, status }: Pod): boolean =>
  spec.nodeName ? status.startTime !== undefined : status.conditions !== undefined;

const isObserved = ({ metadata, status }: KubeObject): boolean =>
  isMap(status) && (status.observedGeneration === metadata.generation || Array.isArray(status.conditions));

/** Waits until every pod has started or been found no room, and nothing has changed for a second. */
export function* untilSettled(): Work {
  let before = "";
  for (let poll = 0, quiet = 0; poll < MAX_POLLS; poll++) {
    const pods = yield* list<Pod>("/api/v1/pods");
    const played = (yield* list<KubeObject>("/api/v1/nodes")).filter((node) => !hasOwnKubelet(node));
    const nodes = new Set(played.map(({ metadata }) => metadata.name));
    const owners: KubeObject[] = [];
    for (const path of [...CONTROLLERS, "/apis/policy/v1/poddisruptionbudgets"]) {
      owners.push(...(yield* list<KubeObject>(path)));
    }
    const tended = pods.filter(({ spec }) => (spec.nodeName ? nodes.has(spec.nodeName) : isForDefaultScheduler(spec)));
    const now = [...pods, ...owners].map(({ metadata }) => metadata.resourceVersion).join();
    quiet = now === before && tended.every(isHandled) && owners.every(isObserved) ? quiet + 1 : 0;
    if (quiet === QUIET_POLLS) return;
    before = now;
    yield* pause(POLL_MS);
  }
  throw new DaytwoError(
    "The workloads were still changing after two minutes. Look for a controller whose pods all end at once.",
  );
}

const isForDefaultScheduler = (spec: object): boolean =>
  "schedulerName" in spec && spec.schedulerName === "default-scheduler";
