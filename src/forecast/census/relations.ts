import type { TextMap } from "../../model/desired.ts";
import { remembered } from "../../model/maps.ts";
import type { PodTerm, Requirement, Selector, Spread } from "../../model/pod.ts";
import { labelOf, matches } from "../../model/selectors.ts";
import { HOSTNAME, ZONE } from "../labels.ts";
import type { Kind, Kinds } from "./kinds.ts";

/** Some pods, counted by a label of their nodes. Equal sets of `kinds` are one object, so that counts are shared. */
export interface Relation {
  readonly kinds: readonly Kind[];
  readonly topologyKey: string;
}

export interface SpreadRelation extends Relation, Spread {
  readonly countsItself: boolean;
  /** A node takes part only if it has all of these labels. */
  readonly neededKeys: readonly string[];
}

/** How the place of a pod depends on other pods. */
export interface Relations {
  /** Each counts the pods that match all of the terms, not only its own. */
  readonly affinity: readonly Relation[];
  readonly matchesOwnAffinity: boolean;
  /** Its own anti-affinity, and that of others against it. */
  readonly repulsion: readonly Relation[];
  readonly preferences: readonly (Relation & { readonly weight: number })[];
  readonly spread: readonly SpreadRelation[];
}

/** A term that the pods of `kinds` hold against others. It forbids unless it has a weight. */
interface HeldTerm extends Relation {
  readonly kinds: Kind[];
  readonly weight?: number;
}

/** The scheduler's `hardPodAffinityWeight`. */
const REQUIRED_WEIGHT = 1;
const SCALED = new Set(["ReplicaSet", "ReplicationController", "StatefulSet"]);

/** What the scheduler assumes for a pod that has no constraints of its own. */
function defaultSpread({ owner }: Kind): Spread[] {
  if (!owner?.selector?.length || !SCALED.has(owner.kind)) return [];
  const soft = { selector: owner.selector, matchLabelKeys: [], minDomains: 1, hard: false };
  const policies = { honorsAffinity: true, honorsTaints: false };
  return [
    { ...soft, ...policies, topologyKey: HOSTNAME, maxSkew: 3 },
    { ...soft, ...policies, topologyKey: ZONE, maxSkew: 5 },
  ];
}

const ownValues = (keys: readonly string[], labels: TextMap, operator: "In" | "NotIn"): Requirement[] =>
  keys.flatMap((key) => {
    const value = labelOf(labels, key);
    return value === undefined ? [] : [{ key, operator, values: [value] }];
  });

export function relationReader(kinds: Kinds, labelsOf: (namespace: string) => TextMap): (kind: Kind) => Relations {
  const selections = new Map<string, Kind[]>();
  const select = (namespaces: readonly string[], selector?: Selector, namespaceSelector?: Selector): Kind[] =>
    remembered(selections, JSON.stringify([namespaces, selector, namespaceSelector]), () => {
      const selected =
        namespaceSelector && kinds.namespaces().filter((name) => matches(namespaceSelector, labelsOf(name)));
      return [...new Set([...namespaces, ...(selected ?? [])])].flatMap((name) => kinds.select(name, selector));
    });

  const subjects = ({ namespace, labels }: Kind, term: PodTerm): Kind[] =>
    select(
      term.namespaces.length > 0 || term.namespaceSelector ? term.namespaces : [namespace],
      term.selector?.concat(
        ownValues(term.matchLabelKeys, labels, "In"),
        ownValues(term.mismatchLabelKeys, labels, "NotIn"),
      ),
      term.namespaceSelector,
    );

  const held = new Map<Kind[], Map<string, HeldTerm>>();
  const against = new Map<Kind, HeldTerm[]>();
  const hold = (holder: Kind, term: PodTerm, weight?: number): void => {
    const targets = subjects(holder, term);
    const { topologyKey } = term;
    const onTargets = remembered(held, targets, () => new Map());
    remembered(onTargets, `${topologyKey} ${weight}`, () => {
      const made = { kinds: [], topologyKey, weight };
      for (const target of targets) remembered(against, target, () => []).push(made);
      return made;
    }).kinds.push(holder);
  };
  for (const kind of kinds.all) {
    for (const term of kind.spec.antiAffinity) hold(kind, term);
    for (const term of kind.spec.affinity) hold(kind, term, REQUIRED_WEIGHT);
    for (const { term, weight } of kind.spec.preferences) hold(kind, term, weight);
  }

  const spreadOf = (kind: Kind): SpreadRelation[] => {
    const own = kind.spec.spread;
    return (own.length > 0 ? own : defaultSpread(kind)).map((spread) => {
      const selector = spread.selector?.concat(ownValues(spread.matchLabelKeys, kind.labels, "In"));
      return {
        ...spread,
        // Here an empty selector counts no pod, though the pod itself matches it.
        kinds: select([kind.namespace], selector?.length ? selector : undefined),
        countsItself: matches(selector, kind.labels),
        neededKeys: own.filter(({ hard }) => hard === spread.hard).map(({ topologyKey }) => topologyKey),
      };
    });
  };

  const known = new Map<Kind, Relations>();
  return (kind) =>
    remembered(known, kind, () => {
      const { affinity, antiAffinity, preferences } = kind.spec;
      const relation = (term: PodTerm): Relation => ({ kinds: subjects(kind, term), topologyKey: term.topologyKey });
      const [first = [], ...others] = affinity.map((term) => subjects(kind, term));
      const common = others
        .map((list) => new Set(list))
        .reduce((all, set) => all.filter((each) => set.has(each)), first);
      const received = against.get(kind) ?? [];
      return {
        affinity: affinity.map(({ topologyKey }) => ({ kinds: common, topologyKey })),
        matchesOwnAffinity: common.includes(kind),
        repulsion: [...antiAffinity.map(relation), ...received.filter(({ weight }) => weight === undefined)],
        preferences: [
          ...preferences.map(({ term, weight }) => ({ ...relation(term), weight })),
          ...received.flatMap(({ weight, ...rest }) => (weight === undefined ? [] : [{ ...rest, weight }])),
        ],
        spread: spreadOf(kind),
      };
    });
}
