import type { ReactNode } from "react";
import { type Action, actionOf, directlyAfter, subjectOf } from "../../src/model/phrases.ts";
import type { Plan, Step } from "../api/types.ts";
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
  const numbers = new Map(steps.map(({ id }, index) => [id, index + 1]));
  const afterOf = (step: Step): string =>
    directlyAfter(step, steps)
      .map((id) => numbers.get(id))
      .join(", ");
  return (
    <ol className="lines steps">
      {steps.map((step) => (
        <li key={step.id}>
          <span className="faint">{numbers.get(step.id)}</span>
          <div className="row">
            <strong>{subjectOf(step)}</strong>
            <Badge look={ACTIONS[actionOf(step)]}>{actionOf(step)}</Badge>
            {step.effect === "replace" && <Badge look={["warn", "turn"]}>part of a replacement</Badge>}
            {!step.reversible && <Badge look={WARN}>cannot be undone</Badge>}
            {step.after.length > 0 && <span className="faint">after {afterOf(step)}</span>}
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
