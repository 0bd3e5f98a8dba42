import type { ReactNode } from "react";
import { Link } from "wouter";
import { subjectOf } from "../../src/model/phrases.ts";
import { isActive } from "../../src/model/taskset.ts";
import { plural } from "../../src/model/words.ts";
import { useHeldPlans } from "../api/queries.ts";
import type { Cluster, Taskset } from "../api/types.ts";
import { DRIFTED } from "../fleet/standing.tsx";
import { planLink, tasksetLink } from "../links.ts";
import { BAD, STATUSES, WARN } from "../parts/badge.tsx";
import { Changes } from "../parts/changes.tsx";
import { Gaps, Notice } from "../parts/notice.tsx";
import { Prose } from "../parts/prose.tsx";
import { Ago } from "../parts/time.tsx";
import { HELD, Source } from "../plan/approvals.tsx";
import { doneOf } from "../taskset/list.tsx";

// What somebody who opens a cluster has to hear first.

export const ActiveTaskset = ({ newest }: { newest?: Taskset }): ReactNode =>
  newest &&
  isActive(newest.status) && (
    <Notice look={STATUSES[newest.status]} action={<Link href={tasksetLink(newest.id)}>Follow it</Link>}>
      <strong>A taskset is {newest.status},</strong> with {doneOf(newest)} done. No other change starts until it ends.
    </Notice>
  );

export const HeldPlans = ({ arn }: { arn: string }): ReactNode =>
  useHeldPlans()
    .data?.filter((plan) => plan.arn === arn)
    .map(({ id, steps, source }) => (
      <Notice key={id} look={HELD} action={<Link href={planLink(id ?? "")}>See the plan</Link>}>
        <strong>A plan of {plural(steps.length, "step")} awaits approval,</strong> from <Source of={source} />.
      </Notice>
    ));

export const Ailments = ({ cluster: { drift, health, healthIssues, errors } }: { cluster: Cluster }): ReactNode => (
  <>
    {drift && (
      <Notice look={DRIFTED}>
        <strong>It has drifted</strong> from <Source of={drift} />, as was found <Ago at={drift.since} />. Applying that
        file would change:
        {drift.steps.map((step) => (
          <div key={step.id} className="row">
            {subjectOf(step)} <Changes changes={step.changes} />
          </div>
        ))}
        {drift.refusals.map(({ path, message }) => (
          <p key={path + message}>
            <code>{path}</code> cannot be put back. <Prose text={message} />
          </p>
        ))}
      </Notice>
    )}
    {healthIssues && (
      <Notice look={health === "FAIL" ? BAD : WARN}>
        {healthIssues.map((issue) => (
          <p key={issue}>{issue}</p>
        ))}
      </Notice>
    )}
    <Gaps errors={errors} />
  </>
);
