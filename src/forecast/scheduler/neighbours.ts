import { remembered } from "../../model/maps.ts";
import { labelOf } from "../../model/selectors.ts";
import type { Kind } from "../census/kinds.ts";
import type { Relation, SpreadRelation } from "../census/relations.ts";
import type { Cluster } from "../play/cluster.ts";
import type { Host } from "../play/parts.ts";
import type { Domains, Tally } from "../play/tally.ts";
import { SELECTED, type Standing, standings, TOLERATED } from "./node-rules.ts";

/** A kind's relations to other pods, as counts that are kept up to date during one play. */
export interface Neighbours {
  readonly standing: Standing;
  readonly affinity: readonly Tally<Host>[];
  readonly matchesOwnAffinity: boolean;
  readonly repulsion: readonly Tally<Host>[];
  readonly preferences: readonly { readonly tally: Tally<Host>; readonly weight: number }[];
  readonly hardSpread: readonly (Spreading & { readonly domains: Domains<Host> })[];
  readonly softSpread: readonly Spreading[];
}

interface Spreading {
  readonly rule: SpreadRelation;
  readonly tally: Tally<Host>;
}

/** The nodes that take part in a spread, whether or not the pod could go there now. */
interface Participants {
  readonly accepts: (host: Host) => boolean;
  readonly domains: Map<string, Domains<Host>>;
}

export function neighboursIn(cluster: Cluster): (kind: Kind) => Neighbours {
  const standingOf = standings();
  const known = new Map<Kind, Neighbours>();
  const participants = new Map<Standing, Map<string, Participants>>();

  const participantsOf = (standing: Standing, rule: SpreadRelation): Participants => {
    const needed = (rule.honorsAffinity ? SELECTED : 0) | (rule.honorsTaints ? TOLERATED : 0);
    const { neededKeys } = rule;
    const ofRules = remembered(participants, standing, () => new Map());
    return remembered(ofRules, `${needed} ${neededKeys}`, () => ({
      accepts: (host) =>
        (standing(host) & needed) === needed && neededKeys.every((key) => labelOf(host.node.labels, key) !== undefined),
      domains: new Map(),
    }));
  };

  return (kind) =>
    remembered(known, kind, () => {
      const { affinity, matchesOwnAffinity, repulsion, preferences, spread } = cluster.census.relationsOf(kind);
      const standing = standingOf(kind.spec.nodeRules);
      const tallyOf = ({ kinds, topologyKey }: Relation): Tally<Host> => cluster.tally(kinds, "all", topologyKey);
      const spreading = spread.map((rule) => {
        const among = participantsOf(standing, rule);
        return { rule, among, tally: cluster.tally(rule.kinds, "staying", rule.topologyKey, among.accepts) };
      });
      return {
        standing,
        affinity: affinity.map(tallyOf),
        matchesOwnAffinity,
        repulsion: repulsion.map(tallyOf),
        preferences: preferences.map((relation) => ({ tally: tallyOf(relation), weight: relation.weight })),
        hardSpread: spreading
          .filter(({ rule }) => rule.hard)
          .map(({ rule, tally, among: { domains, accepts } }) => ({
            rule,
            tally,
            domains: remembered(domains, rule.topologyKey, () => cluster.domains(rule.topologyKey, accepts)),
          })),
        softSpread: spreading.filter(({ rule }) => !rule.hard),
      };
    });
}

/** Differs from an earlier one if other pods may since have opened a node to this kind. */
export function changesAround({ affinity, repulsion, hardSpread }: Neighbours): number {
  let sum = 0;
  for (const { changes } of affinity) sum += changes;
  for (const { changes } of repulsion) sum += changes;
  for (const { tally, domains } of hardSpread) sum += tally.changes + domains.changes;
  return sum;
}
