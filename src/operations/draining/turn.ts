import { guardedAws } from "../../aws/guarded.ts";
import { guardedKube } from "../../kube/guarded.ts";
import { type Claim, holdLease, keepLease, releaseLease, rivalFor } from "../../kube/lease.ts";
import { ServiceError } from "../../model/trouble.ts";
import { otherGroupsUpdating } from "../framework/group-state.ts";
import { type Move, type Reach, waiting } from "../framework/task.ts";

// One taskset at a time has the turn to move a cluster's pods, for as many of its groups as it likes.

const claimOf = ({ taskset, target }: Reach): Claim => ({
  name: "daytwo-drain",
  holder: taskset,
  share: encodeURIComponent(target),
});

/** Gives a move only if it has to wait. What was read before it may be from before another machine's work. */
export async function takeTurn(reach: Reach): Promise<Move | undefined> {
  const other = await holdLease(reach.kube, claimOf(reach));
  return other ? waiting(`waiting, since the taskset ${other} of another machine is draining this cluster`) : undefined;
}

/** False if another taskset has had the turn meanwhile. */
export const keepTurn = (reach: Reach): Promise<boolean> => keepLease(reach.kube, claimOf(reach));

export const endTurn = (reach: Reach): Promise<void> => releaseLease(reach.kube, claimOf(reach));

/** A Lease that cannot be given back runs out in a minute. */
export const tryToEndTurn = (reach: Reach): Promise<void> => endTurn(reach).catch(() => undefined);

/** Another taskset that is at work on the same group. */
export const rivalOf = (reach: Reach): Promise<string | undefined> => rivalFor(reach.kube, claimOf(reach));

/** A worker can freeze anywhere. On these ways, it looks at the Lease just before each changing call. */
export function inTurn<Context extends Reach>(context: Context): Context {
  const check = async (): Promise<void> => {
    if (!(await keepTurn(context)))
      throw new ServiceError("Another machine has had its turn at the cluster meanwhile.", "busy");
  };
  return { ...context, aws: guardedAws(context.aws, check), kube: guardedKube(context.kube, check) };
}

/** EKS rolls on without any Lease. A roll that a cancelled taskset or anyone else began counts against `--parallel`. */
export async function awaitRolls(reach: Reach, parallel: number): Promise<Move | undefined> {
  const busy = await otherGroupsUpdating(reach);
  return busy.length >= parallel ? waiting(`waiting for the update of ${busy.join(", ")}`) : undefined;
}
