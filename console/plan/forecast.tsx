import { type ReactNode, useMemo } from "react";
import { fatesInWords } from "../../src/model/phrases.ts";
import { plural } from "../../src/model/words.ts";
import type { Plan } from "../api/types.ts";
import { Verdict } from "../parts/badge.tsx";
import { Findings } from "../parts/findings.tsx";
import { Section } from "../parts/layout.tsx";
import type { Waiving } from "../parts/waiving.ts";
import { Picture } from "./picture.tsx";

function summaryOf({ pods, verdict, completes }: Plan): string {
  if (!pods) return "No step takes pods off their nodes.";
  if (pods.length === 0 && verdict === "unknown") return "The pods could not be seen.";
  return `${fatesInWords(pods)}.${{ yes: "", maybe: " It may not finish.", no: " It does not finish." }[completes ?? "yes"]}`;
}

export function Forecast({ plan, waiving, aside }: { plan: Plan; waiving?: Waiving; aside: ReactNode }): ReactNode {
  const { pods, nodes, zones, findings, orders = 0, assumptions = [] } = plan;
  const played = useMemo(() => ({ pods: pods ?? [], nodes: nodes ?? [], zones: zones ?? {} }), [pods, nodes, zones]);
  const summary = useMemo(() => summaryOf(plan), [plan]);
  return (
    <Section title="Forecast" aside={aside}>
      <p className="verdict" role="status">
        <Verdict of={plan.verdict} /> {summary}
      </p>
      {played.pods.length + played.nodes.length > 0 && <Picture played={played} findings={findings} />}
      {findings.length > 0 && <Findings findings={findings} waiving={waiving} />}
      {orders > 0 && (
        <details>
          <summary>
            Played in {plural(orders, "drain order")}, with {plural(assumptions.length, "assumption")}
          </summary>
          <ul>
            {assumptions.map((assumption) => (
              <li key={assumption}>{assumption}</li>
            ))}
          </ul>
        </details>
      )}
    </Section>
  );
}
