import { DescribeUpdateCommand, paginateListUpdates, type Update } from "@aws-sdk/client-eks";
import { given } from "../../aws/errors.ts";
import { collect } from "../../aws/paging.ts";
import { describeIssue } from "../../aws/shapes.ts";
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
  readonly updateId?: string;
}

export interface Request {
  send(clientRequestToken: string): Promise<{ update?: Update }>;
  /** More is left to do after this update. */
  readonly partial?: boolean;
}

interface UpdateKind<Input, M extends UpdateMemo> {
  readonly type: Update["type"];
  readonly of: "cluster" | "nodegroup" | "addon";

  /** What an update is waiting for, or has failed on, if that can be told. */
  holdup?(context: TaskContext<Input, M>, update: Update): Promise<string | undefined>;
  /** Reads the live state. Gives the call to make, unless the goal is reached or this is not the time. */
  look(context: TaskContext<Input, M>): Promise<Move | Request>;
}

/**
 * A task that is an EKS update: started once, followed by its id, and judged by its own status, since the resource
 * turns ACTIVE after a failure too. If the reply is lost, the update is found among the resource's newest.
 */
export function eksUpdate<Input, M extends UpdateMemo = UpdateMemo>(kind: UpdateKind<Input, M>): Task<Input, M> {
  return async (context) => {
    const { aws, cluster, target, memo, remember } = context;
    const { round = 0, earlier } = memo;
    const scope = { name: cluster.name, ...(kind.of === "cluster" ? {} : { [`${kind.of}Name`]: target }) };
    const listUpdates = (): Promise<string[]> =>
      collect(paginateListUpdates({ client: aws.eks }, scope), (page) => page.updateIds);
    const describe = async (updateId: string): Promise<Update> =>
      given((await aws.eks.send(new DescribeUpdateCommand({ ...scope, updateId }))).update, "the update");
    const follow = async (update: Update | undefined, lookAgain: boolean): Promise<Move> => {
      const updateId = given(update?.id, "the update's id");
      await remember({
        ...memo,
        earlier: undefined,
        updateId,
        lookAgain,
        inAws: `EKS update ${updateId}`,
      });
      return waiting(`EKS update ${updateId}`);
    };

    if (memo.updateId) {
      const update = await describe(memo.updateId);
      if (update.status !== "Successful") {
        // It is only for show, so whatever keeps it from being known is no matter.
        const holdup = (await kind.holdup?.(context, update).catch(() => undefined)) ?? [];
        if (update.status !== "Failed" && update.status !== "Cancelled") {
          return waiting([`EKS update ${memo.updateId}`, holdup].flat().join(". "));
        }
        return failed([explainFailure(update), holdup].flat().join(" "));
      }
      if (!memo.lookAgain) return succeeded;
      await remember({ ...memo, round: round + 1, updateId: undefined, inAws: undefined });
      return waiting("looking at what is left to do");
    }

    if (earlier) {
      const since = await Promise.all((await listUpdates()).filter((id) => !earlier.includes(id)).map(describe));
      const lost = since.find((update) => update.type === kind.type);
      // It may be someone else's, so its success proves nothing until the live state has been read again.
      if (lost) return follow(lost, true);
    }

    const next = await kind.look(context);
    if ("status" in next) return next;
    if (round >= MAX_ROUNDS) {
      return failed(`After ${round} updates, ${target} is still not as planned. Find what else is changing it.`);
    }
    const cleared = await context.clear();
    if ("status" in cleared) return cleared;
    await remember({ ...memo, earlier: earlier ?? (await listUpdates()) });
    const { update } = await next.send(`${context.token}-${round}`);
    return follow(update, !!next.partial);
  };
}

function explainFailure({ id, status, errors = [] }: Update): string {
  const causes = errors.map(({ errorCode: code, errorMessage: message, resourceIds }) =>
    [describeIssue({ code, message, resourceIds }), ADVICE[code ?? ""] ?? []].flat().join(" "),
  );
  return [`EKS update ${id} ${status === "Failed" ? "failed" : "was cancelled"}.`, ...causes].join(" ");
}
