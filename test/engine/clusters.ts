import fc from "fast-check";
import { cluster, rafay } from "../support/files.ts";

// Random cluster files. Two are drawn independently, over a small world so that they overlap. What daytwo refuses
// to change is drawn rarely, so that most pairs can converge and some cannot.

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });
const rarely = (arbitrary) => fc.oneof({ weight: 39, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });
const of = fc.constantFrom;
const textMap = fc.dictionary(of("a", "b", "example.com/c"), of("1", "true", "010", "yes"), { noNullPrototype: true });
const taints = fc.uniqueArray(
  fc.record({
    key: of("x", "y"),
    value: maybe(of("1", "2")),
    effect: of("NoSchedule", "PreferNoSchedule", "NoExecute"),
  }),
  { selector: ({ key, effect }) => key + effect, maxLength: 3 },
);

const FAMILIES = { web: undefined, batch: "Bottlerocket", gpu: "AmazonLinux2023" };
const TYPES = { web: "m6i.large", batch: "c7g.large", gpu: "g5.xlarge" };

const group = (name, minor, sizes) =>
  fc
    .record({
      desiredCapacity: maybe(fc.integer(sizes)),
      minSize: of(0, 1),
      maxSize: of(6, 9),
      version: maybe(of(`1.${minor}`, `1.${minor}`, `1.${minor}`, `1.${minor - 1}`, "latest")),
      labels: maybe(textMap),
      tags: maybe(textMap),
      taints: maybe(taints),
      updateConfig: maybe(of({ maxUnavailable: 2 }, { maxUnavailablePercentage: 50 })),
      spot: rarely(of(true)),
      volumeSize: rarely(of(200)),
    })
    .map((fields) => ({ name, amiFamily: FAMILIES[name], instanceType: TYPES[name], ...fields }));

const addon = (name) =>
  fc.record({
    name: fc.constant(name),
    version: fc.oneof(rarely(of("v1.11.4")), of("latest")),
    configurationValues: maybe(of('{"replicas": 2}', "replicas: 2", "replicas: 3\nlog: debug", "{}")),
    resolveConflicts: maybe(of("overwrite", "preserve")),
  });

const some = (names, each) => fc.subarray(names).chain((chosen) => fc.tuple(...chosen.map(each)));

const file = (minors, sizes) =>
  fc.integer(minors).chain((minor) =>
    fc
      .record({
        managedNodeGroups: some(Object.keys(TYPES), (name) => group(name, minor, sizes)),

        addons: some(["coredns", "vpc-cni", "metrics-server"], addon),

        isRafay: fc.boolean(),
      })
      .map(({ isRafay, ...body }) => (isRafay ? rafay : (same) => same)(cluster({ ...body, version: `1.${minor}` }))),
  );

/** The second tends to be newer and larger, as edits are, but the ranges overlap. */
export const pairs = fc.record({
  a: file({ min: 31, max: 33 }, { min: 1, max: 3 }),
  b: file({ min: 32, max: 35 }, { min: 2, max: 6 }),
  options: fc.record({ upgradeNodeGroups: fc.boolean(), upgradeLatest: fc.boolean(), parallel: of(1, 2) }),
});
