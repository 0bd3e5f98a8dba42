import { type GroupDefinition, maxUnavailableOf, type NodeChange } from "../../model/node-change.ts";
import type { CloudFacts } from "../../model/snapshot.ts";
import { noteSystemPods } from "../findings/system-pods.ts";
import type { Play } from "../play/play.ts";
import { autoscalerOf } from "./autoscaler.ts";
import { configure } from "./configure.ts";
import { cordon, type DrainRules } from "./drain.ts";
import { bridgeOf, Groups, type Slot, slotOf } from "./groups.ts";
import { finishRoll, type Pace, roll } from "./roll.ts";
import { noteKills, retire, spare } from "./shrink.ts";
import { isSelfManaged, turnOver } from "./turn-over.ts";

export interface Conduct extends Partial<Omit<Pace, "surge">> {
  /** Nodes that a scale-down gives up only if it has to. */
  readonly avoid?: ReadonlySet<string>;
}

/** Plays some changes, each on the result of those before. */
export function perform(
  play: Play,
  cloud: CloudFacts | undefined,
  changes: readonly NodeChange[],
  conduct: Conduct,
): void {
  const groups = new Groups(play, cloud);
  const autoscale = autoscalerOf(play, groups);
  const busy = new Set<string>();
  const isPaced = !!(conduct.updateStrategy ?? conduct.maxUnavailable);

  const conclude = (): void => {
    play.settle();
    autoscale(busy);
    play.review();
  };
  const add = (group: string, slots: readonly Slot[]): void => {
    for (const slot of slots) groups.launch(group, slot);
    play.settle();
  };
  /** Makes one group as large as another is, and then drains and deletes that other. */
  const handOver = (
    from: string,
    to: string,
    definition: GroupDefinition | undefined,
    like: readonly Slot[],
    draining: DrainRules,
  ): void => {
    const old = groups.hostsOf(from);
    if (definition) groups.definitions.set(to, { ...definition, name: to });
    busy.add(to);
    add(to, groups.zonesOf(to) ? groups.slots(to, like.length, []) : like);
    retire(play, old, draining);
    groups.definitions.delete(from);
  };

  for (const change of changes) {
    if (change.kind === "upgrade-control-plane") continue;
    const { group } = change;
    const draining = { otherwise: "the drain would not finish", forced: !!change.force, grow: () => autoscale(busy) };
    const hosts = groups.hostsOf(group);
    const definition = groups.definitions.get(group);
    // Steps that may run at the same time are played one after another, and in every other play take their room away.
    const others = play.order.number % 2 === 1 ? (change.alongside ?? []).flatMap((name) => groups.hostsOf(name)) : [];
    const borrowed = others.filter(({ node }) => !node.cordoned);
    cordon(play, borrowed);
    if (change.kind !== "create" && change.kind !== "configure") busy.add(group);
    if (["roll", "delete", "replace"].includes(change.kind)) noteSystemPods(play, hosts, !!change.regroups);

    if (change.kind === "create") {
      groups.definitions.set(group, change.definition);
      add(group, groups.slots(group, change.definition.size));
    } else if (change.kind === "scale") {
      const surplus = hosts.length - change.desired;
      if (definition) groups.definitions.set(group, { ...definition, size: change.desired });
      if (surplus > 0) retire(play, spare(play, hosts, surplus, conduct.avoid ?? new Set(), change.keep), draining);
      else add(group, groups.slots(group, -surplus));
    } else if (change.kind === "roll" && isSelfManaged(groups, group) && (definition || !isPaced)) {
      // The step's definition was made with the plan, and the group may have been scaled since.
      if (definition && change.definition)
        groups.definitions.set(group, { ...change.definition, size: definition.size });
      turnOver(play, groups, group, change, draining);
      busy.delete(group);
    } else if (change.kind === "roll") {
      const pace: Pace = {
        updateStrategy: conduct.updateStrategy ?? definition?.updateStrategy ?? "DEFAULT",
        maxUnavailable: conduct.maxUnavailable ?? maxUnavailableOf(definition?.updateConfig ?? {}, hosts.length),
        // With neither the group's zones nor its pace known, the surge may be of any size.
        surge: !definition && !conduct.maxUnavailable && play.order.number % 8 < 6 ? hosts.length : undefined,
      };
      const rules = { ...draining, otherwise: "EKS would give up after 15 minutes" };
      if (change.underWay && change.keep?.length) finishRoll(play, groups, group, change.keep, pace, rules);
      else roll(play, groups, group, pace, rules);
      busy.delete(group);
    } else if (change.kind === "delete") {
      noteKills(play, hosts, isSelfManaged(groups, group));
      retire(play, hosts, draining);
    } else if (change.kind === "replace") {
      const [next, like] = [change.definition ?? definition, hosts.map(slotOf)];
      handOver(group, bridgeOf(group), next, like, draining);
      conclude();
      handOver(bridgeOf(group), group, next, like, draining);
    } else configure(play, groups, change);

    cordon(play, borrowed, false);
    conclude();
  }
}
