import { readGroups } from "../fleet/groups.ts";
import { checkHealth } from "../fleet/health.ts";
import { Gaps, type Visit } from "../fleet/site.ts";
import { labelsOf } from "../fleet/status.ts";
import { type Surveyed, survey } from "../fleet/survey.ts";
import type { Directive } from "../model/directive.ts";
import { DaytwoError, messageOf } from "../model/errors.ts";
import type { HealthReport } from "../model/fleet.ts";
import { CUSTOM_AMI } from "../model/images.ts";
import { isWrecked } from "../model/live.ts";
import { BRIDGE_TAG, UNFINISHED_TAG } from "../model/ownership.ts";
import type { Plan } from "../model/plan.ts";
import { matches } from "../model/selectors.ts";
import { compareVersions } from "../model/versions.ts";
import { plural } from "../model/words.ts";
import type { ClusterName, Context } from "./context.ts";
import { type DirectiveOptions, groupsNamed, planDirective, type Subject, subjectOf, whole } from "./directives.ts";
import type { Fleet } from "./fleet.ts";
import { listClusters, type Scope } from "./roster.ts";

export interface UpgradeOptions extends DirectiveOptions {
  /** By default, every group that runs EKS's images. */
  readonly names?: readonly string[];
  /** In a fleet, not every cluster has each of the names. */
  readonly whereFound?: boolean;
  /** A minor, or `cluster` for the control plane's. By default, each group's own. */
  readonly version?: string;
  /** By default, the newest. */
  readonly release?: string;
  readonly ami?: string;
  readonly skipHealthCheck?: boolean;
  /** A warning stops it too. */
  readonly requireHealthy?: boolean;
}

export interface Upgrade {
  readonly subject: Subject;
  readonly plan: Plan;
  /** The groups that the plan rolls, those that need no roll or are left alone, and those with images of their own. */
  readonly rolling: readonly string[];
  readonly skipped: readonly string[];
  readonly custom: readonly string[];
  readonly health?: HealthReport;
  /** Why it may not go ahead, whatever the plan says. */
  readonly objection?: DaytwoError;
}

export interface Verification {
  readonly checks?: readonly string[];
  readonly issues?: readonly string[];
}

export function assertUpgradable({ names, release, ami }: UpgradeOptions): void {
  if (release && ami) throw new DaytwoError("--release is for EKS's images, and --ami for others. Give one of them.");
  if ((release || ami) && !names) {
    throw new DaytwoError(`${ami ? "An image" : "A release"} suits only some groups. Name those that are to get it.`);
  }
}

/**
 * The clusters of a fleet, in order, or those of them that have a group of one of the `names`. One that cannot be read
 * might be among them, so that stops it all.
 */
export async function clustersIn(fleet: Fleet, scope: Scope, names?: readonly string[]): Promise<ClusterName[]> {
  const seen = new Set<string>();
  const look = async ({ site, cluster, found }: Visit): Promise<ClusterName[]> => {
    const { identity, described } = await found;
    if (scope.selector && !matches(scope.selector, labelsOf(described))) return [];
    if (!names) return [identity];
    const { groups } = await whole((gaps) => readGroups(site.aws, cluster, gaps));
    for (const { name } of groups) seen.add(name);
    return groups.some(({ name }) => names.includes(name)) ? [identity] : [];
  };
  const found = (await listClusters(fleet, scope)).map(async ({ name, region, error }) => {
    const stop = (why: string): never => {
      throw new DaytwoError(`Nothing was changed, since ${name || region || "the account"} could not be read. ${why}`);
    };
    return error ? stop(error) : fleet.visit(name, look, { region }).catch((failure) => stop(messageOf(failure)));
  });
  const clusters = (await Promise.all(found)).flat();
  const unknown = names?.find((name) => !seen.has(name));
  if (unknown !== undefined) throw new DaytwoError(`No cluster that matches has a group ${unknown}. Correct the name.`);
  if (clusters.length === 0) throw new DaytwoError("No cluster matches. `daytwo status` shows each one's labels.");
  return clusters;
}

const isCustom = ({ amiType = CUSTOM_AMI }: Surveyed): boolean => amiType === CUSTOM_AMI;

function wishFor(
  group: Surveyed,
  version: string | undefined,
  { release, ami }: UpgradeOptions,
): Directive["nodeGroups"][number] {
  const { name, kind, amiType, releaseVersion: present, newest } = group;
  if (ami) return { name, kind, version, ami };
  // AWS publishes no release for Windows, so the planner is told the one that the newest image's name holds.
  const isBehind = present && newest?.release && compareVersions(present, newest.release) < 0;
  const told = amiType?.startsWith("WINDOWS_") && isBehind && (version ?? group.version) === group.version;
  return { name, kind, version, releaseVersion: release ?? (told ? newest.release : "latest") };
}

/** Plans one cluster's rolls, and looks at its health. It changes nothing. */
export async function planUpgrade(context: Context, cluster: ClusterName, options: UpgradeOptions): Promise<Upgrade> {
  const { names, whereFound, skipHealthCheck, requireHealthy } = options;
  const subject = await subjectOf(context, cluster, options.kubeconfig);
  const version = options.version === "cluster" ? (await subject.found).described.version : options.version;
  const { groups: all } = await whole((gaps) =>
    survey(subject.site, cluster.name, gaps, whereFound ? undefined : names),
  );
  const groups = all.filter(({ name }) => names?.includes(name) ?? true);
  const isFit = (group: Surveyed): boolean =>
    !isCustom(group) &&
    !isWrecked(group) &&
    !(BRIDGE_TAG in group.tags || UNFINISHED_TAG in group.tags) &&
    !(version && compareVersions(group.version ?? "", version) > 0);
  const nodeGroups = groups.filter((group) => names || isFit(group)).map((group) => wishFor(group, version, options));

  const plan = await planDirective(context, subject, { only: "image", nodeGroups }, options);
  const rolling = groups.filter(({ name }) => plan.steps.some(({ target }) => target === name));
  const resting = groups.filter((group) => !rolling.includes(group));
  const health = skipHealthCheck
    ? undefined
    : await checkHealth(await subject.kube(), rolling.length > 0 ? rolling : groups);
  const complaints = [health?.errors ?? [], (requireHealthy && health?.warnings) || []].flat();
  const namesOf = (some: readonly Surveyed[]): string[] => some.map(({ name }) => name);
  return {
    subject,
    plan,
    rolling: namesOf(rolling),
    skipped: namesOf(resting.filter((group) => !isCustom(group))),
    custom: namesOf(resting.filter(isCustom)),
    health,
    objection:
      complaints.length > 0
        ? new DaytwoError(
            `Nothing was changed. ${complaints.join(" ")} Mend that, or add --skip-health-check.`,
            "refused",
          )
        : undefined,
  };
}

/** After the rolls. The taskset has held the pods to the forecast already. */
export async function verifyUpgrade({ subject, rolling, health: before }: Upgrade): Promise<Verification> {
  const gaps = new Gaps();
  const groups = await gaps.or(groupsNamed(subject, rolling));
  if (!groups) return { issues: gaps.errors };
  const { results } = await checkHealth(await subject.kube(), groups);
  const images = groups.map(({ name, instances = [] }) => {
    const { size } = new Set(instances.flatMap(({ ImageId }) => ImageId ?? []));
    return { isIssue: size > 1, text: `${name} runs ${plural(size, "image")}.` };
  });
  const health = results.map(({ name, status, message, details = [] }) => ({
    isIssue: status === "FAIL" && before?.results.find((each) => each.name === name)?.status !== "FAIL",
    text: [`${name}:`, message, ...details.slice(0, 3)].join(" "),
  }));
  const textsOf = (wanted: boolean): string[] | undefined => {
    const texts = [...images, ...health].flatMap(({ isIssue, text }) => (isIssue === wanted ? text : []));
    return texts.length > 0 ? texts : undefined;
  };
  return { checks: textsOf(false), issues: textsOf(true) };
}
