import "./plan.css";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { plural } from "../../src/model/words.ts";
import { useNewForecast } from "../api/changes.ts";
import { useMayOperate, usePlan } from "../api/queries.ts";
import type { Plan } from "../api/types.ts";
import { draftOf } from "../file/drafts.ts";
import { fileLink, placeOf, tasksetLink } from "../links.ts";
import { Verdict } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { useWaiving } from "../parts/findings.tsx";
import { PageHeading, Section } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/loaded.tsx";
import { Trouble } from "../parts/notice.tsx";
import { Ago } from "../parts/time.tsx";
import { Applying } from "./applying.tsx";
import { Forecast } from "./forecast.tsx";
import { Notes, Standing } from "./remarks.tsx";
import { Steps } from "./steps.tsx";

function PlanView({ id, stored }: { id: string; stored: Plan }): ReactNode {
  const [plan, setPlan] = useState(stored);
  // A newer forecast leaves the rest as it was stored: who made the plan, when, and whether it is held.
  const renew = ({ verdict, completes, findings, stoppedBy, pods, nodes, zones, orders, assumptions }: Plan): void =>
    setPlan({ ...stored, verdict, completes, findings, stoppedBy, pods, nodes, zones, orders, assumptions });
  const forecasting = useNewForecast(id, renew);
  const waiving = useWaiving(plan.stoppedBy);
  const { steps, refusals, retryOf } = plan;
  const isOpen = !plan.taskset && refusals.length === 0 && steps.length > 0;
  const mayOperate = useMayOperate();
  const place = placeOf(plan);
  return (
    <>
      <PageHeading
        title={`${retryOf ? "Retry" : "Plan"}: ${steps.length > 0 ? plural(steps.length, "step") : refusals.length > 0 ? "refused" : "no changes"}`}
        within={place}
        badge={steps.length > 0 && <Verdict of={plan.verdict} />}
        actions={
          draftOf(place).plan === id && (
            <Link className="button" href={fileLink(place)}>
              Edit the file
            </Link>
          )
        }
      >
        <span>
          Made <Ago at={plan.createdAt} />
          {!plan.source && ` by ${plan.createdBy}`}
          {retryOf && (
            <>
              , for what <Link href={tasksetLink(retryOf)}>{retryOf}</Link> has left
            </>
          )}
        </span>
      </PageHeading>
      <Standing plan={plan} />
      {refusals.length + steps.length === 0 && (
        <div className="card">
          <Empty>The cluster is as this asks, so there is nothing to apply.</Empty>
        </div>
      )}
      {steps.length > 0 && (
        <Section title="Changes">
          <Steps steps={steps} />
        </Section>
      )}
      <Trouble error={forecasting.error} />
      {steps.length + plan.findings.length > 0 && (
        <Forecast
          plan={plan}
          waiving={isOpen && mayOperate ? waiving : undefined}
          aside={
            isOpen && (
              <Button isBusy={forecasting.isPending} onClick={() => forecasting.mutate()}>
                Forecast again
              </Button>
            )
          }
        />
      )}
      <Notes plan={plan} />
      {isOpen && mayOperate && <Applying id={id} plan={plan} waiving={waiving} onStopped={renew} />}
      {isOpen && !mayOperate && (
        <p className="faint">It takes an operator to apply a plan. This page's address leads to it.</p>
      )}
    </>
  );
}

export function PlanPage({ id }: { id: string }): ReactNode {
  const query = usePlan(id);
  return (
    <>
      {!query.data && <PageHeading title="Plan" />}
      <Loaded query={query} what="the plan">
        {(plan) => <PlanView id={id} stored={plan} />}
      </Loaded>
    </>
  );
}
