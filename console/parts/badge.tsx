import type { ReactNode } from "react";
import type { Plan, Task } from "../api/types.ts";
import { Icon, type Shape } from "./icon.tsx";

type Tone = "good" | "warn" | "bad" | "busy" | "grave" | "quiet";

/** A colour never comes without a shape. */
export type Look = readonly [Tone, Shape];

export const Badge = ({ look: [tone, shape], children }: { look: Look; children: ReactNode }): ReactNode => (
  <span className={`badge ${tone}`}>
    <Icon shape={shape} />
    {children}
  </span>
);

/** The same with no background, for where there are many. */
export const Sign = ({ look: [tone, shape], children }: { look: Look; children: ReactNode }): ReactNode => (
  <span className={`sign ${tone}`}>
    <Icon shape={shape} />
    <span>{children}</span>
  </span>
);

export const [GOOD, WARN, BAD, UNKNOWN]: readonly [Look, Look, Look, Look] = [
  ["good", "check"],
  ["warn", "warning"],
  ["bad", "cross"],
  ["quiet", "question"],
];

export const STATUSES: Readonly<Record<Task["status"], Look>> = {
  pending: ["quiet", "ring"],
  running: ["busy", "play"],
  paused: ["warn", "pause"],
  succeeded: GOOD,
  failed: BAD,
  cancelled: ["quiet", "barred"],
  reaped: ["warn", "clock"],
  skipped: ["quiet", "dash"],
};

export const Status = ({ of }: { of: Task["status"] }): ReactNode => <Badge look={STATUSES[of]}>{of}</Badge>;

export const VERDICTS: Readonly<Record<Plan["verdict"], Look>> = {
  safe: GOOD,
  unknown: ["warn", "question"],
  "at-risk": WARN,
  blocked: ["bad", "barred"],
};

export const Verdict = ({ of }: { of: Plan["verdict"] }): ReactNode => <Badge look={VERDICTS[of]}>{of}</Badge>;
