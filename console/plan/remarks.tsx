import type { ReactNode } from "react";
import { Link } from "wouter";
import { placeInWords } from "../../src/model/phrases.ts";
import { plural } from "../../src/model/words.ts";
import type { Plan } from "../api/types.ts";
import { tasksetLink } from "../links.ts";
import { BAD, GOOD, WARN } from "../parts/badge.tsx";
import { Section } from "../parts/layout.tsx";
import { Notice } from "../parts/notice.tsx";
import { Prose } from "../parts/prose.tsx";
import { HELD, Source } from "./approvals.tsx";

// What a plan says besides its steps and its forecast.

const Remark = ({ of }: { of: Plan["refusals"][number] }): ReactNode => (
  <>
    <code>{placeInWords(of)}</code> <Prose text={of.message} />
  </>
);

export const Standing = ({ plan }: { plan: Plan }): ReactNode => (
  <>
    {plan.taskset && (
      <Notice look={GOOD} action={<Link href={tasksetLink(plan.taskset)}>See its taskset</Link>}>
        This plan has been applied.
      </Notice>
    )}
    {plan.awaitsApproval && (
      <Notice look={HELD}>
        <strong>Git sync is holding this plan for approval.</strong> It is from <Source of={plan.source} />.
      </Notice>
    )}
    {plan.doubt && <Notice look={WARN}>{plan.doubt}</Notice>}
    {plan.refusals.length > 0 && (
      <Notice look={BAD}>
        <strong>Refused. Nothing is applied until each of these is settled.</strong>
        {plan.refusals.map((refusal) => (
          <p key={refusal.path + refusal.message}>
            <Remark of={refusal} />
          </p>
        ))}
      </Notice>
    )}
  </>
);

export const Notes = ({ plan: { notes, warnings, unmanaged } }: { plan: Plan }): ReactNode =>
  notes.length + warnings.length + unmanaged.length > 0 && (
    <Section title="Notes">
      <ul className="lines">
        {[...notes, ...warnings.map(({ file, line, message }) => `${file}:${line}: ${message}`)].map((note) => (
          <li key={note}>
            <Prose text={note} />
          </li>
        ))}
      </ul>
      {unmanaged.length > 0 && (
        <details>
          <summary>{plural(unmanaged.length, "field")} unmanaged, and left alone</summary>
          <ul>
            {unmanaged.map((each) => (
              <li key={`${each.line} ${each.path}`}>
                <Remark of={each} />
              </li>
            ))}
          </ul>
        </details>
      )}
    </Section>
  );
