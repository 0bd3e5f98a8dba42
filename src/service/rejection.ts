import type { PlanReply } from "../api/plans.ts";
import { DaytwoError } from "../model/errors.ts";

export type Ground = "stranger" | "missing" | "conflict" | "crowded";

/** A request that cannot be granted, on a ground that its sender may want to tell from others. */
export class Rejection extends DaytwoError {
  readonly ground: Ground;

  constructor(ground: Ground, message: string, kind: DaytwoError["kind"] = "failed") {
    super(message, kind);
    this.ground = ground;
  }
}

/** The sender has not seen the plan that is refused, so it comes along. */
export class PlanRefused extends DaytwoError {
  readonly plan: PlanReply;

  constructor(message: string, plan: PlanReply) {
    super(message, "refused");
    this.plan = plan;
  }
}
