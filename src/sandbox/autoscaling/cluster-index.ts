import type { AutoScalingGroup } from "./records.ts";

const CLUSTER_TAG = "kubernetes.io/cluster/";

/** Finds one cluster's Auto Scaling groups without a look at the rest of the fleet. */
export class ClusterIndex {
  readonly #groups: ReadonlyMap<string, AutoScalingGroup>;
  #byKey: Map<string, Set<AutoScalingGroup>> | undefined;
  #withProfiles: AutoScalingGroup[] | undefined;

  constructor(groups: ReadonlyMap<string, AutoScalingGroup>) {
    this.#groups = groups;
  }

  /** Call it whenever a group or an instance is made, or gains a tag. */
  forget(): void {
    this.#byKey = undefined;
    this.#withProfiles = undefined;
  }

  /** At least the groups that pass these `tag-key` filters, or have an instance that does. The caller still filters. */
  candidates(filters: readonly (readonly string[])[]): AutoScalingGroup[] {
    const keys = filters.find((each) => each.every((key) => key.startsWith(CLUSTER_TAG) && !/[*?]/.test(key)));
    if (!keys) return [...this.#groups.values()];
    this.#byKey ??= this.#build();
    const found = new Set(keys.flatMap((key) => [...(this.#byKey?.get(key) ?? [])]));
    return [...found].filter((group) => this.#exists(group));
  }

  /** The groups whose instances bring a role of their own, as those of a managed group do not. */
  selfManaged(): AutoScalingGroup[] {
    this.#withProfiles ??= [...this.#groups.values()].filter(({ instances }) =>
      instances.some(({ launchedFrom }) => launchedFrom.data.IamInstanceProfile),
    );
    return this.#withProfiles.filter((group) => this.#exists(group));
  }

  #exists(group: AutoScalingGroup): boolean {
    return this.#groups.get(group.name) === group;
  }

  #build(): Map<string, Set<AutoScalingGroup>> {
    const byKey = new Map<string, Set<AutoScalingGroup>>();
    for (const group of this.#groups.values()) {
      for (const key of [group, ...group.instances].flatMap(({ tags }) => Object.keys(tags))) {
        if (key.startsWith(CLUSTER_TAG)) byKey.set(key, (byKey.get(key) ?? new Set<AutoScalingGroup>()).add(group));
      }
    }
    return byKey;
  }
}
