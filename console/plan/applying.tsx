import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { subjectOf } from "../../src/model/phrases.ts";
import { plural, some } from "../../src/model/words.ts";
import { useApply } from "../api/changes.ts";
import { failureIn } from "../api/client.ts";
import type { Plan } from "../api/types.ts";
import { GOOD, WARN } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { Dialog, DialogForm } from "../parts/dialog.tsx";
import type { Waiving } from "../parts/findings.tsx";
import { Notice } from "../parts/notice.tsx";

interface Props {
  readonly id: string;
  readonly plan: Plan;
  readonly waiving: Waiving;
  /** For when the forecast that an apply takes has stopped it. */
  readonly onStopped: (plan: Plan) => void;
}

function Consequences({
  plan: { steps, account, region, verdict, doubt },
  accept,
}: {
  plan: Plan;
  accept: readonly string[];
}): ReactNode {
  const final = steps.filter(({ reversible }) => !reversible).map(subjectOf);
  return (
    <>
      <p>
        {plural(steps.length, "step")} in {region}, account {account}. The forecast is taken again first.
      </p>
      {doubt && <Notice look={WARN}>{doubt}</Notice>}
      {final.length > 0 && <Notice look={WARN}>What it does to {some(new Set(final))} cannot be undone.</Notice>}
      {accept.length > 0 && (
        <Notice look={WARN}>
          You waive <code>{some(accept, 10)}</code>.{" "}
          {verdict === "blocked" && "A waiver mends nothing, so the change will be held up unless you do."}
        </Notice>
      )}
    </>
  );
}

export function Applying({ id, plan, waiving: { accept, unwaived }, onStopped }: Props): ReactNode {
  const [isAsking, setIsAsking] = useState(false);
  const applying = useApply(id);
  const verb = plan.awaitsApproval ? "Approve and apply" : "Apply";

  const stopped = failureIn(applying.error)?.plan;
  const showStopped = useEffectEvent((fresh: Plan) => {
    setIsAsking(false);
    onStopped(fresh);
  });
  useEffect(() => stopped && showStopped(stopped), [stopped]);

  if (applying.data?.id === null)
    return (
      <Notice look={GOOD} role="status">
        The cluster is as the plan asks already.
      </Notice>
    );
  return (
    <div className="decision">
      <p role="status">
        {stopped && <strong>Nothing was changed: the forecast is no longer the same. </strong>}
        {unwaived > 0
          ? `${plural(unwaived, "finding")} ${unwaived === 1 ? "stops" : "stop"} this plan. Fix or waive each.`
          : `Nothing stops this plan${accept.length > 0 ? `, with ${plural(accept.length, "waiver")}` : ""}.`}
      </p>
      <Button
        isPrimary
        isWaiting={unwaived > 0}
        onClick={() => {
          applying.reset();
          setIsAsking(true);
        }}
      >
        {verb}
      </Button>
      {isAsking && (
        <Dialog title={`Change ${plan.cluster}?`} onClose={() => setIsAsking(false)}>
          <DialogForm request={applying} verb={`${verb} to ${plan.cluster}`} onSubmit={() => applying.mutate(accept)}>
            <Consequences plan={plan} accept={accept} />
          </DialogForm>
        </Dialog>
      )}
    </div>
  );
}
