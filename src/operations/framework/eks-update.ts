import type { Update } from "@aws-sdk/client-eks";
import { describeIssue } from "../../aws/shapes.ts";
import {
  type DescribedUpdate,
  describeUpdate,
  describeUpdates,
  fromEksUpdate,
  listUpdates,
  type UpdateScope,
} from "../../aws/updates.ts";
import { hasTrouble, unlessMissing } from "../../model/trouble.ts";
import { type EksUpdate, isUnderWay } from "../../model/updates.ts";
import { failed, type Memo, type Move, succeeded, type Task, type TaskContext, waiting } from "./task.ts";

/** A task that is still not there after this many updates is fighting someone else, and fails. */
const MAX_ROUNDS = 16;

const ADVICE: Readonly<Record<string, string>> = {
  PodEvictionFailure: "A pod could not be evicted: `daytwo plan` says which, and why.",
  NodeCreationFailure: "New nodes did not join: check EC2 capacity and quota, and the group's user data and subnets.",
  ConfigurationConflict:
    "The add-on's objects were edited by hand. Move the edits into configurationValues, or set resolveConflicts: overwrite to drop them.",
  InsufficientFreeAddresses: "Free some addresses in the subnets.",
};

export interface UpdateMemo extends Memo {
  /** How many updates have succeeded so far. */
  readonly round?: number;
  /** The updates that existed when this round's call was about to go out. Any other may be that call's. */
  readonly earlier?: readonly string[];
  /** Those that have been described, and are not the task's to follow. */
  readonly others?: readonly string[];
  readonly updateId?: string;
  /** Whether someone else began the update that it follows. */
  readonly adopted?: boolean;
}

export interface Request {
  send(clientRequestToken: string): Promise<{ update?: Update }>;
  /** More is left to do after this update. */
  readonly partial?: boolean;
}

/** The resource is being updated, perhaps in the very way that the task wants. */
export const updating = (resource: string): Move & { readonly mayBeOurs: true } => ({
  ...waiting(`waiting, since the ${resource} is already updating`),
  mayBeOurs: true,
});

/** How much of a task's change an update makes. */
export type Share = "all" | "part" | "none";

interface UpdateKind<Input, M extends UpdateMemo> {
  readonly type: Update["type"];
  readonly of: "cluster" | "nodegroup" | "addon";
  /** Without this, an update in progress is only waited for. */
  readonly adoption?: {
    /** The id of the update that the plan found under way. */
    planned(input: Input): string | undefined;
    shareOf(context: TaskContext<Input, M>, update: EksUpdate): Share | Promise<Share>;
  };
  /** Called at each look at an update that has not succeeded. Gives sentences on how it stands. */
  watch?(context: TaskContext<Input, M>, update: DescribedUpdate): Promise<string[]>;
  /** Reads the live state. Gives the call to make, unless the goal is reached or this is not the time. */
  look(context: TaskContext<Input, M>): Promise<Move | Request>;
}

/**
 * A task that is an EKS update: started once, followed by its id, and judged by its own status, since the resource
 * turns ACTIVE after a failure too. If the reply is lost, or someone else has begun the same change, the update is found
 * among the resource's.
 */
export function eksUpdate<Input, M extends UpdateMemo = UpdateMemo>(kind: UpdateKind<Input, M>): Task<Input, M> {
  const scopeOf = ({ cluster, target }: TaskContext<Input, M>): UpdateScope => ({
    name: cluster.name,
    ...(kind.of === "cluster" ? {} : { [`${kind.of}Name`]: target }),
  });

  async function follow(
    context: TaskContext<Input, M>,
    { id }: EksUpdate,
    share: Share,
    adopted?: true,
  ): Promise<Move> {
    const following = { updateId: id, adopted, lookAgain: share !== "all", inAws: `EKS update ${id}` };
    const memo = { ...context.memo, earlier: undefined, ...following };
    await context.remember(memo);
    return waiting(nameOf(memo));
  }

  async function poll(context: TaskContext<Input, M>, updateId: string): Promise<Move> {
    const { aws, memo, remember } = context;
    const update = await describeUpdate(aws, scopeOf(context), updateId);
    if (update.status !== "Successful") {
      const state = (await kind.watch?.(context, update)) ?? [];
      if (update.status === "Failed" || update.status === "Cancelled") {
        return failed([explainFailure(update, memo.adopted), ...state].join(" "));
      }
      return waiting(state.length > 0 ? `${nameOf(memo)}. ${state.join(" ")}` : nameOf(memo));
    }
    if (!memo.lookAgain) return memo.adopted ? { status: "succeeded", detail: nameOf(memo) } : succeeded;
    await remember({ ...memo, round: (memo.round ?? 0) + 1, updateId: undefined, inAws: undefined });
    return waiting("looking at what is left to do");
  }

  /** Follows one of some updates, if it makes the task's change. Each is described only once. */
  async function takeUp(
    context: TaskContext<Input, M>,
    ids: string[],
    whose: "own" | "any",
  ): Promise<Move | undefined> {
    const { aws, memo, remember } = context;
    const { others = [] } = memo;
    const unseen = ids.filter((id) => !others.includes(id));
    const seen = await describeUpdates(aws, scopeOf(context), unseen);
    for (const update of seen.filter((each) => each.type === kind.type && (whose === "own" || isUnderWay(each)))) {
      // Where changes cannot be told apart, its success proves nothing until the live state has been read again.
      const share = (await kind.adoption?.shareOf(context, update)) ?? "part";
      if (share !== "none") return follow(context, update, share, whose === "any" || undefined);
    }
    if (unseen.length > 0) await remember({ ...memo, others: [...others, ...unseen] });
    return undefined;
  }

  const adopt = async (context: TaskContext<Input, M>): Promise<Move | undefined> =>
    kind.adoption && takeUp(context, await listUpdates(context.aws, scopeOf(context)), "any");

  /** The plan's update is the task's own, even if it has ended since. So a failure is reported, and not repeated. */
  async function adoptPlanned(context: TaskContext<Input, M>): Promise<Move | undefined> {
    const id = context.memo.round ? undefined : kind.adoption?.planned(context.input);
    const update = id && (await unlessMissing(describeUpdate(context.aws, scopeOf(context), id)));
    const share = update && (await kind.adoption?.shareOf(context, update));
    return update && share && share !== "none" ? follow(context, update, share, true) : undefined;
  }

  async function start(context: TaskContext<Input, M>, request: Request): Promise<Move> {
    const { round = 0, earlier } = context.memo;
    if (round >= MAX_ROUNDS) {
      return failed(
        `After ${round} updates, ${context.target} is still not as planned. Find what else is changing it.`,
      );
    }
    const cleared = await context.clear();
    if ("status" in cleared) return cleared;
    const memo = { ...context.memo, earlier: earlier ?? (await listUpdates(context.aws, scopeOf(context))) };
    await context.remember(memo);
    try {
      const { update } = await request.send(`${context.token}-${round}`);
      return await follow(context, fromEksUpdate(update), request.partial ? "part" : "all");
    } catch (error) {
      // A resource shows UPDATING only a while after an update has begun.
      const adopted = hasTrouble(error, "busy") && (await adopt({ ...context, memo }));
      if (adopted) return adopted;
      throw error;
    }
  }

  return async (context) => {
    const { updateId, earlier } = context.memo;
    if (updateId) return poll(context, updateId);
    const since = earlier && (await listUpdates(context.aws, scopeOf(context))).filter((id) => !earlier.includes(id));
    const found = await (since ? takeUp(context, since, "own") : adoptPlanned(context));
    if (found) return found;

    const next = await kind.look(context);
    if ("send" in next) return start(context, next);
    return ("mayBeOurs" in next && (await adopt(context))) || next;
  };
}

const nameOf = ({ adopted, updateId }: UpdateMemo): string => `${adopted ? "adopted " : ""}EKS update ${updateId}`;

function explainFailure({ id, status, errors = [] }: DescribedUpdate, adopted: boolean | undefined): string {
  const causes = errors.map(({ errorCode: code, errorMessage: message, resourceIds }) =>
    [describeIssue({ code, message, resourceIds }), ADVICE[code ?? ""] ?? []].flat().join(" "),
  );
  const subject = `${adopted ? "The adopted " : ""}EKS update ${id}`;
  return [`${subject} ${status === "Failed" ? "failed" : "was cancelled"}.`, ...causes].join(" ");
}
