import { setTimeout } from "node:timers/promises";
import { fileOf } from "./fleet.ts";

/** The run is given up once nothing has got further for this long. */
const PATIENCE_MS = 300_000;
const MAX_ATTEMPTS = 10;

/** As a client should, it sends the same key again if it gets no answer, or the server could not read the cluster. */
export async function apply(replicas, cluster) {
  const headers = { "idempotency-key": cluster.name };
  for (let attempt = 1; ; attempt++) {
    const began = performance.now();
    const { status, body } = await replicas
      .send("POST", "tasksets", fileOf(cluster, "1.33"), headers)
      .catch((error) => ({ status: 503, body: error.cause?.message ?? error.message }));
    if (status === 202) return { id: body.id, attempts: attempt, ms: performance.now() - began };
    const isPassing = status >= 500 || body.plan?.verdict === "unknown";
    if (!isPassing || attempt === MAX_ATTEMPTS) {
      throw new Error(`The apply to ${cluster.name} was answered with ${status}: ${JSON.stringify(body)}`);
    }
    await setTimeout(1000);
  }
}

/** Waits until a count is down to 0, or no longer falls. */
export async function untilNone(count) {
  let [least, since] = [Infinity, 0];
  for (let left = await count(); left > 0; left = await count()) {
    if (left < least) [least, since] = [left, Date.now()];
    if (Date.now() - since > PATIENCE_MS) return;
    await setTimeout(500);
  }
}
