import { type ReactNode, useState } from "react";
import { waiverFor } from "../../src/model/finding.ts";
import { subjectOf } from "../../src/model/phrases.ts";
import { plural, some } from "../../src/model/words.ts";
import type { Request } from "../api/changes.ts";
import { failureIn } from "../api/client.ts";
import type { Plan } from "../api/types.ts";
import { Verdict, WARN } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { Dialog, DialogForm } from "../parts/dialog.tsx";
import { Notice, Trouble } from "../parts/notice.tsx";
import type { Waiving } from "../parts/waiving.ts";

interface Props {
  readonly plan: Plan;
  readonly waiving: Waiving;
}

function Consequences({ plan: { steps, account, region, verdict, doubt }, waiving: { waived } }: Props): ReactNode {
  const final = steps.filter(({ reversible }) => !reversible).map(subjectOf);
  return (
    <>
      <p>
        {plural(steps.length, "step")} in {region}, account {account}. The forecast is <Verdict of={verdict} /> and is
        taken again first.
      </p>
      {doubt && <Notice look={WARN}>{doubt}</Notice>}
      {final.length > 0 && <Notice look={WARN}>Some changes cannot be undone: {some(new Set(final))}.</Notice>}
      {waived.length > 0 && (
        <Notice look={WARN}>
          You waive {plural(waived.length, "finding")}: <code>{some(new Set(waived.map(waiverFor)), 10)}</code>.{" "}
          {verdict === "blocked" &&
            "Waiving a blocker does not remove it. Unless you fix it, the change will not finish."}
        </Notice>
      )}
    </>
  );
}

function standingOf({ waived, unwaived: { length } }: Waiving): string {
  if (length > 0)
    return `${plural(length, "finding")} ${length === 1 ? "stops" : "stop"} this plan. Fix or waive each.`;
  return `Nothing stops this plan${waived.length > 0 ? `, with ${plural(waived.length, "finding")} waived` : ""}.`;
}

/** The bar that stays in view, and the question before an apply. Closing that does not call a request back. */
export function Applying({ plan, waiving, applying }: Props & { applying: Request<readonly string[]> }): ReactNode {
  const [isAsking, setIsAsking] = useState(false);
  const verb = plan.awaitsApproval ? "Approve and apply" : "Apply";
  const { error, isPending } = applying;
  const isStopped = !!failureIn(error)?.plan;
  // A newer forecast is to be read on the page.
  const onError = (refusal: Error): void => failureIn(refusal)?.plan && setIsAsking(false);

  const ask = (): void => {
    applying.reset();
    setIsAsking(true);
  };
  return (
    <div className="decision">
      {!isAsking && !isStopped && <Trouble error={error} />}
      <p role="status">
        {isStopped && <strong>Nothing was changed: the forecast is no longer the same. </strong>}
        {isPending ? "It is being applied…" : standingOf(waiving)}
      </p>
      <Button isPrimary isBusy={isPending} isWaiting={waiving.unwaived.length > 0} onClick={ask}>
        {verb}
      </Button>
      {isAsking && (
        <Dialog title={`Change ${plan.cluster}?`} onClose={() => setIsAsking(false)}>
          <DialogForm
            request={applying}
            verb={`${verb} to ${plan.cluster}`}
            onSubmit={() => applying.mutate(waiving.accept, { onError })}
          >
            <Consequences plan={plan} waiving={waiving} />
          </DialogForm>
        </Dialog>
      )}
    </div>
  );
}
