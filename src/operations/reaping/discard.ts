import { isCondemned } from "../../kube/cordon.ts";
import { occupantsOf } from "../../kube/occupants.ts";
import { DaytwoError } from "../../model/errors.ts";
import { hasTrouble } from "../../model/trouble.ts";
import { some } from "../../model/words.ts";
import { removing } from "../draining/condemning.ts";
import { cordonAll, type GroupReach, giveBackNodes, nodesOf } from "../draining/group-nodes.ts";
import { changer } from "../framework/reaping.ts";

/**
 * Has `remove` take a half-made group away, if it runs no pods. Its nodes are cordoned for the last look, so that none
 * comes in between. Otherwise gives why it stays.
 */
export async function discardIfEmpty<Context extends GroupReach>(
  context: Context,
  remove: (context: Context) => Promise<void>,
): Promise<string | undefined> {
  let mayHaveCordons = false;
  try {
    const nodes = await nodesOf(context);
    // The earlier call would also take a new group that was given the name.
    if (nodes.some((node) => isCondemned(context.kube, node))) {
      return "It stays, cordoned, since an interrupted call to delete it may still reach AWS.";
    }
    // An earlier reaper may have died after cordoning.
    mayHaveCordons = nodes.length > 0;
    let pods = await occupantsOf(context.kube, nodes);
    if (pods.length === 0) {
      await cordonAll(changer(context), nodes);
      pods = await occupantsOf(context.kube, nodes);
    }
    if (pods.length > 0) return `It stays, since it runs ${some(pods, 5)}.`;
    await removing(context, nodes, remove);
    mayHaveCordons = false;
    return undefined;
  } catch (error) {
    if (!(error instanceof DaytwoError) || hasTrouble(error, "busy")) throw error;
    return `It could not be shown to be empty and deleted. ${error.message}`;
  } finally {
    if (mayHaveCordons) await giveBackNodes(context);
  }
}
