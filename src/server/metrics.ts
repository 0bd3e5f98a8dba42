import { collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { tasksetStatus } from "../api/tasksets.ts";
import type { Service } from "../service/service.ts";
import { VIEWER } from "./access.ts";
import type { App } from "./app.ts";

/** No label names a cluster, since any viewer may read them. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #requests = new Histogram({
    name: "daytwo_request_duration_seconds",
    help: "How long this replica took to answer.",
    labelNames: ["method", "route", "status"],
    registers: [this.#registry],
  });
  readonly #turns = new Histogram({
    name: "daytwo_advance_duration_seconds",
    help: "How long this replica took for a taskset's next moves.",
    registers: [this.#registry],
  });

  countTurn(ms: number): void {
    this.#turns.observe(ms / 1000);
  }

  serve(app: App, { db }: Service): void {
    const registry = this.#registry;
    collectDefaultMetrics({ register: registry });
    const tasksets = new Gauge({
      name: "daytwo_tasksets",
      help: "The tasksets in the database. Every replica gives the same figures.",
      labelNames: ["status"],
      registers: [registry],
    });
    app.addHook("onResponse", async ({ method, routeOptions }, { statusCode: status, elapsedTime }) => {
      this.#requests.observe({ method, route: routeOptions.url ?? "none", status }, elapsedTime / 1000);
    });
    const schema = { ...VIEWER, operationId: "getMetrics", summary: "Metrics, for Prometheus" };
    app.get("/metrics", { schema }, async (_, reply) => {
      const counts = await db
        .selectFrom("tasksets")
        .select((eb) => ["status", eb.fn.countAll<number>().as("count")])
        .groupBy("status")
        .execute();
      for (const status of tasksetStatus.options) {
        tasksets.set({ status }, counts.find((row) => row.status === status)?.count ?? 0);
      }
      reply.type(registry.contentType);
      return registry.metrics();
    });
  }
}
