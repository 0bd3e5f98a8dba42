import type { ReactNode } from "react";
import { Link } from "wouter";
import { subjectOf } from "../../src/model/phrases.ts";
import { plural, some } from "../../src/model/words.ts";
import { useHeldPlans } from "../api/queries.ts";
import type { Plan } from "../api/types.ts";
import { planLink } from "../links.ts";
import { type Look, Verdict } from "../parts/badge.tsx";
import { PageHeading, Table, Whereabouts } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/loaded.tsx";
import { Ago } from "../parts/time.tsx";

export const HELD: Look = ["busy", "pause"];

export const Source = ({ of }: { of: Plan["source"] }): ReactNode =>
  of && (
    <>
      <code>{of.path}</code> at <code>{of.commit.slice(0, 8)}</code> of {of.sync}
    </>
  );

export const ApprovalsPage = (): ReactNode => (
  <>
    <PageHeading title="Approvals">The plans that git sync is holding.</PageHeading>
    <div className="card">
      <Loaded query={useHeldPlans()} what="the plans">
        {(plans) =>
          plans.length === 0 ? (
            <Empty>No plan awaits approval.</Empty>
          ) : (
            <Table headings={["Plan for", "Changes", "Forecast", "From", "Planned"]}>
              {plans.map((plan) => (
                <tr key={plan.id}>
                  <th scope="row">
                    <Link href={planLink(plan.id ?? "")}>{plan.cluster}</Link> <Whereabouts of={plan} />
                  </th>
                  <td data-label="Changes">
                    {some(new Set(plan.steps.map(subjectOf)))}{" "}
                    <span className="faint">
                      {plan.refusals.length > 0
                        ? plural(plan.refusals.length, "refusal")
                        : plural(plan.steps.length, "step")}
                    </span>
                  </td>
                  <td data-label="Forecast">
                    <Verdict of={plan.verdict} />
                  </td>
                  <td data-label="From">
                    <Source of={plan.source} />
                  </td>
                  <td data-label="Planned">
                    <Ago at={plan.createdAt} />
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
    </div>
  </>
);
