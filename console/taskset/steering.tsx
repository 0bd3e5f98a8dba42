import { type ReactNode, useState } from "react";
import { type Request, useResume } from "../api/changes.ts";
import { useMayOperate } from "../api/queries.ts";
import type { Taskset } from "../api/types.ts";
import { STATUSES } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { Dialog, DialogForm } from "../parts/dialog.tsx";
import { Findings } from "../parts/findings.tsx";
import { Section } from "../parts/layout.tsx";
import { Notice, Trouble } from "../parts/notice.tsx";
import { Prose } from "../parts/prose.tsx";
import { useWaiving } from "../parts/waiving.ts";

// Stopping an active taskset, and going on with a paused one.

export function Cancelling({ cluster, cancelling }: { cluster: string; cancelling: Request }): ReactNode {
  const [isAsking, setIsAsking] = useState(false);
  return (
    <>
      <Button isBusy={cancelling.isPending} onClick={() => setIsAsking(true)}>
        Cancel
      </Button>
      {isAsking && (
        <Dialog title={`Cancel the taskset on ${cluster}?`} onClose={() => setIsAsking(false)}>
          <DialogForm request={cancelling} verb="Cancel the taskset" isDangerous onSubmit={() => cancelling.mutate()}>
            <p>
              It starts nothing more, uncordons the nodes that it has cordoned, and frees the cluster. What is done
              stays done.
            </p>
            <p>EKS cannot stop a roll or an upgrade. One that has begun goes on, and the next apply adopts it.</p>
          </DialogForm>
        </Dialog>
      )}
    </>
  );
}

export function Pause({ taskset: { id, reason, findings } }: { taskset: Taskset }): ReactNode {
  const mayOperate = useMayOperate();
  const waiving = useWaiving(findings);
  const resuming = useResume(id);
  const resume = (
    <Button isPrimary isBusy={resuming.isPending} onClick={() => resuming.mutate(waiving.accept)}>
      Resume
    </Button>
  );
  return (
    <Section title="Why it is paused" aside={mayOperate && resume}>
      <Trouble error={resuming.error} />
      <Notice look={STATUSES.paused}>
        <Prose text={reason ?? ""} />{" "}
        {findings.length > 0 && "It pauses again for any finding that is neither fixed nor waived."}
      </Notice>
      {findings.length > 0 && <Findings findings={findings} waiving={mayOperate ? waiving : undefined} />}
    </Section>
  );
}
