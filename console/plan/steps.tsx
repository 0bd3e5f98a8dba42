import type { ReactNode } from "react";
import { type Action, actionOf, afterOf, subjectOf } from "../../src/model/phrases.ts";
import type { Plan } from "../api/types.ts";
import { Badge, type Look, WARN } from "../parts/badge.tsx";
import { Changes } from "../parts/changes.tsx";
import { Prose } from "../parts/prose.tsx";

const ACTIONS: Readonly<Record<Action, Look>> = {
  create: ["good", "plus"],
  delete: ["bad", "cross"],
  drain: ["warn", "arrow"],
  "evicts pods": ["warn", "arrow"],
  "rolls nodes": ["warn", "turn"],
  "in place": ["quiet", "wave"],
};

export function Steps({ steps }: Pick<Plan, "steps">): ReactNode {
  return (
    <ol className="lines steps">
      {steps.map((step, index) => (
        <li key={step.id}>
          <span className="faint">{index + 1}</span>
          <div className="row">
            <strong>{subjectOf(step)}</strong>
            <Badge look={ACTIONS[actionOf(step)]}>{actionOf(step)}</Badge>
            {step.effect === "replace" && <Badge look={["warn", "turn"]}>part of a replacement</Badge>}
            {!step.reversible && <Badge look={WARN}>cannot be undone</Badge>}
            {step.after.length > 0 && <span className="faint">{afterOf(step, steps)}</span>}
          </div>
          <div>
            <Changes changes={step.changes} />
            {step.notes.map((note) => (
              <p key={note} className="faint">
                <Prose text={note} />
              </p>
            ))}
          </div>
        </li>
      ))}
    </ol>
  );
}
