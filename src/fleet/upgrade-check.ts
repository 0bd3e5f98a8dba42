import type { Category } from "@aws-sdk/client-eks";
import { recommended } from "../model/catalog.ts";
import type { HealthResult, Support } from "../model/fleet.ts";
import { familyOf } from "../model/images.ts";
import { severityOf } from "../model/insights.ts";
import { minorOf } from "../model/versions.ts";
import { plural } from "../model/words.ts";
import { type AddonStanding, offersOf, readAddons } from "./addons.ts";
import { UNREAD } from "./groups.ts";
import { resultOf } from "./health.ts";
import { type InsightRow, readInsights } from "./insights.ts";
import { Gaps, type Site, type Visit } from "./site.ts";
import { clusterIssues } from "./status.ts";
import { readCalendar, supportOf } from "./support.ts";
import { newestImages, type Surveyed, survey } from "./survey.ts";

/** A kubelet this far behind would be too old after one more upgrade. */
const MAX_SKEW = 3;

export interface CheckOptions {
  readonly category?: Category;
  readonly status?: readonly string[];
  readonly showPassing?: boolean;
}

interface GroupSkew {
  readonly name: string;
  /** Empty if it cannot be told. */
  readonly version: string;
  readonly minorsBehind: number;
  readonly blocking: boolean;
}

interface AddonSkew extends Omit<AddonStanding, "healthIssues"> {
  /** Whether the installed version runs on the next minor. Left out if that is not known. */
  readonly compatibleWithNext?: boolean;
  /** What EKS recommends there, if it does not. */
  readonly versionForNext?: string;
}

export interface UpgradeCheck {
  readonly cluster: string;
  /** Left out if the cluster has EKS's newest. */
  readonly nextVersion?: string;
  /** Whether all was read, and nothing stands in the way. What an upgrade by daytwo sees to itself does not. */
  readonly ready: boolean;
  readonly support: Support;
  readonly controlPlane: HealthResult;
  readonly insights: readonly InsightRow[];
  readonly skew: {
    readonly controlPlaneVersion: string;
    readonly nodegroups: readonly GroupSkew[];
    readonly addons: readonly AddonSkew[];
    readonly findings?: readonly string[];
  };
  readonly errors?: readonly string[];
}

type Remark = readonly [isObstacle: boolean, text: string];

export async function checkUpgrade(
  { site, cluster, found }: Visit,
  options: CheckOptions,
  now: number,
): Promise<UpgradeCheck> {
  const { category = "UPGRADE_READINESS", status: statuses, showPassing } = options;
  const gaps = new Gaps();
  const { described } = await found;
  const { version = "" } = described;
  const [surveyed, installed, insights = [], calendar = []] = await Promise.all([
    gaps.or(survey(site, cluster, gaps)),
    readAddons(site, cluster, version, gaps),
    gaps.or(readInsights(site.aws, cluster)),
    gaps.or(readCalendar(site)),
  ]);
  const groups = surveyed?.groups ?? [];
  const next = calendar.find((each) => each.clusterVersion === `1.${minorOf(version) + 1}`)?.clusterVersion;
  const [addons, stranded = []] = await Promise.all([
    Promise.all(installed.map((addon) => addonSkew(site, addon, next, gaps))),
    gaps.or(withoutImages(site, groups, next, gaps)),
  ]);

  const issues = clusterIssues(described);
  const skews = groups.map((group) => ({ group, skew: groupSkew(group, version) }));
  const remarks = [
    ...skews.flatMap(({ group, skew }) => groupRemarks(group, skew, version)),
    ...stranded,
    ...addons.flatMap((addon) => addonRemarks(addon, next)),
  ];
  const isFailing = issues.length > 0 || described.status !== "ACTIVE" || insights.some((each) => stops(each, next));
  return {
    cluster,
    nextVersion: next,
    ready: !gaps.errors && !isFailing && !remarks.some(([isObstacle]) => isObstacle),
    support: supportOf(described, calendar, now),
    controlPlane:
      issues.length > 0
        ? resultOf("Control Plane", "FAIL", "EKS reports a health issue.", issues)
        : resultOf("Control Plane", described.status === "ACTIVE" ? "PASS" : "WARN", `It is ${described.status}.`),
    insights: insights
      .filter((insight) => insight.category === category)
      .filter(
        ({ status }) => (status === "PASSING" && showPassing) || (statuses?.includes(status) ?? status !== "PASSING"),
      ),
    skew: {
      controlPlaneVersion: version,
      nodegroups: skews.map(({ skew }) => skew),
      addons,
      findings: remarks.length > 0 ? remarks.map(([, text]) => text) : undefined,
    },
    errors: gaps.errors,
  };
}

/** As it would stop an apply. */
const stops = (insight: InsightRow, next: string | undefined): boolean =>
  insight.category === "UPGRADE_READINESS" &&
  (insight.kubernetesVersion ?? next) === next &&
  severityOf(insight) !== "note";

function groupSkew({ name, version = "" }: Surveyed, controlPlane: string): GroupSkew {
  const minorsBehind = version ? minorOf(controlPlane) - minorOf(version) : 0;
  return { name, version, minorsBehind, blocking: minorsBehind >= MAX_SKEW };
}

function groupRemarks({ kind, status, amiStatus }: Surveyed, skew: GroupSkew, controlPlane: string): Remark[] {
  const { name, version, minorsBehind, blocking } = skew;
  const behind = `${name} is ${plural(minorsBehind, "minor")} behind`;
  if (status === UNREAD) return [[true, `${name} could not be read.`]];
  if (!version) return [[false, `The images of ${name} do not tell their version. See \`kubectl get nodes\`.`]];
  if (blocking) return [[true, `${behind}, the most that Kubernetes allows. Upgrade it first.`]];
  if (kind === "self-managed" || minorsBehind <= 0) return [];
  const first = `${behind}, and has to reach ${controlPlane} first`;
  return amiStatus === "Custom"
    ? [[true, `${first}. Give it an image for that, with \`daytwo nodegroup upgrade --ami\`.`]]
    : [[false, `${first}. An apply that upgrades the cluster rolls it.`]];
}

/** The groups whose family ends before the next minor, as Amazon Linux 2 does. They can stay behind for a while. */
async function withoutImages(
  site: Site,
  groups: readonly Surveyed[],
  version: string | undefined,
  gaps: Gaps,
): Promise<Remark[]> {
  const stock = version ? groups.filter(({ amiType = "" }) => familyOf(amiType)) : [];
  const newestOf = await newestImages(
    site,
    stock.map(({ amiType }) => ({ amiType, version })),
    gaps,
  );
  return stock
    .filter(({ amiType }) => newestOf({ amiType, version }) === "none")
    .map(({ name, amiType }) => [
      false,
      `AWS has no ${amiType} image for ${version}, so ${name} cannot follow. Give it another amiFamily.`,
    ]);
}

async function addonSkew(site: Site, addon: AddonStanding, next: string | undefined, gaps: Gaps): Promise<AddonSkew> {
  const { healthIssues: _, ...standing } = addon;
  const offers = next && addon.installed ? await gaps.or(offersOf(site, addon.name, next)) : undefined;
  const compatibleWithNext = offers?.some(({ version }) => version === addon.installed);
  return {
    ...standing,
    compatibleWithNext,
    versionForNext: compatibleWithNext ? undefined : recommended(offers ?? []),
  };
}

function addonRemarks({ name, installed, compatibleWithNext, versionForNext }: AddonSkew, next?: string): Remark[] {
  if (compatibleWithNext !== false) return [];
  return versionForNext
    ? [
        [
          false,
          `${name} ${installed} is not for ${next}. Unless the file pins it, an apply takes it to ${versionForNext}.`,
        ],
      ]
    : [[true, `EKS has no version of ${name} for ${next}. Wait for one, or remove the add-on.`]];
}
