import { hasHealth, healthOf, troubledPod, type Watched } from "../../kube/health.ts";
import type { BundledAddon } from "../../model/blueprint/definition.ts";
import { showRef } from "../../model/blueprint/inventory.ts";
import { unlessMissing } from "../../model/trouble.ts";
import type { Holdup, Session } from "./session.ts";

/** The first of an add-on's objects that is not healthy yet, or one that never will be. */
export async function awaitHealth(session: Session, addon: BundledAddon): Promise<Holdup | undefined> {
  const { ledger, discovery, kube } = session;
  const watched = ledger.items.filter((item) => item.addon === addon.name && ledger.isWanted(item) && hasHealth(item));
  const states = await Promise.all(
    watched.map(async (ref) => {
      const address = await discovery.locate(ref);
      const object = address && (await unlessMissing(kube.get<Watched>(address.path)));
      return { ref, object, ...healthOf(ref, object) };
    }),
  );
  const worst = states.find(({ hopeless }) => hopeless) ?? states.find(({ lack }) => lack);
  if (!worst) return undefined;

  // A DaemonSet on many nodes takes long, and is given its time for as long as it gets on.
  const progress = states.reduce((sum, state) => sum + state.progress, 0);
  if (progress > (session.memo().progress ?? 0)) await session.note({ progress, since: session.now });
  const pod = worst.object && (await troubledPod(kube, worst.ref, worst.object));
  return {
    why: `${showRef(worst.ref)} ${worst.lack}.${pod ? ` ${pod}` : ""}${worst.hopeless ? " Read its logs." : ""}`,
    hopeless: worst.hopeless,
  };
}
