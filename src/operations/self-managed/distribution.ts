import { z } from "zod";
import type { DesiredNodeGroup, InstancesDistribution } from "../../model/desired.ts";
import type { LiveSelfManagedGroup } from "../../model/live.ts";
import { placeOf } from "../../model/place.ts";
import type { Change } from "../../model/plan.ts";
import { type Mix, mixIn, onDemandOf } from "../../model/roll-record.ts";
import { onDemandIn } from "../../model/turnover.ts";
import { sizeOf } from "../draining/departures.ts";
import { type Outcome, refuse, type Situation } from "../framework/operation.ts";

/** The fields of `instancesDistribution` that bear only on future instances. */
export const settingsSchema = z
  .object({
    instanceTypes: z.array(z.string()).readonly(),
    maxPrice: z.number(),
    spotInstancePools: z.number(),
    spotAllocationStrategy: z.string(),
    capacityRebalance: z.boolean(),
  })
  .partial();
export type Settings = z.infer<typeof settingsSchema>;

const PURCHASE = ["onDemandBaseCapacity", "onDemandPercentageAboveBaseCapacity"] as const;
export const MIN_PRICE = 0.001;

export interface DistributionEdit {
  /** Only those that differ. */
  readonly settings: Settings;
  readonly settingChanges: readonly Change[];
  /** Left out unless the purchase options differ. */
  readonly mix?: Mix;
  readonly mixChanges: readonly Change[];
  /** Whether the group's instances will not be what `mix` asks for. */
  readonly turnsOver: boolean;
}

/** A field that is left out is left alone. A group with no policy buys its template's type On-Demand. */
export function distributionEditOf(
  wanted: DesiredNodeGroup | undefined,
  present: LiveSelfManagedGroup,
  situation: Situation,
): DistributionEdit {
  const { instanceTypes, maxPrice, ...rest } = wanted?.instancesDistribution ?? {};
  const [base, percentage] = mixIn(present.instancesDistribution);
  // An empty list and a price of zero stand for "the default" in files that Rafay exports.
  const want = {
    ...rest,
    instanceTypes: instanceTypes?.length ? instanceTypes : undefined,
    maxPrice: maxPrice || undefined,
  };
  const have: InstancesDistribution = {
    capacityRebalance: false,
    ...present.instancesDistribution,
    instanceTypes: present.instanceTypes,
    onDemandBaseCapacity: base,
    onDemandPercentageAboveBaseCapacity: percentage,
  };
  const show = (value: unknown): string | undefined =>
    value === undefined ? undefined : [...new Set([value].flat())].join(", ");
  const differs = (field: keyof InstancesDistribution): boolean =>
    want[field] !== undefined && show(want[field]) !== show(have[field]);
  const changeOf = (field: keyof InstancesDistribution): Change => ({
    field: `instancesDistribution.${field}`,
    from: show(have[field]),
    to: show(want[field]),
  });

  const fields = settingsSchema.keyof().options.filter(differs);
  const mix: Mix = [want.onDemandBaseCapacity ?? base, want.onDemandPercentageAboveBaseCapacity ?? percentage];
  const size = wanted ? sizeOf(wanted, present, situation).goal : present.desiredCapacity;
  const fits = size === present.instances.length && onDemandIn(present.instances) === onDemandOf(mix, size);
  return {
    settings: Object.fromEntries(fields.map((field) => [field, want[field]])),
    settingChanges: fields.map(changeOf),
    mix: PURCHASE.some(differs) ? mix : undefined,
    mixChanges: PURCHASE.filter(differs).map(changeOf),
    turnsOver: PURCHASE.some(differs) && (!fits || !!present.roll),
  };
}

/** What Auto Scaling would reject, or what would give nodes that cannot start. */
export function* distributionRefusals(
  wanted: DesiredNodeGroup,
  present: LiveSelfManagedGroup,
  { settings, mix }: DistributionEdit,
  situation: Situation,
): Generator<Outcome> {
  const { live, catalog } = situation;
  const no = (field: string, message: string): Outcome =>
    refuse(placeOf(wanted, ["instancesDistribution", field].filter(Boolean).join(".")), message);
  const obstacle = present.launchObstacle ?? present.sizeObstacle;
  if (obstacle) return yield no("", `daytwo cannot change this for ${present.name}. ${obstacle}`);
  if (!present.instancesDistribution && present.instances.some(({ spot }) => spot)) {
    return yield no("", "The group's launch template asks for Spot itself, which rules this out. Take that out first.");
  }

  const { architecture } = present;
  for (const type of settings.instanceTypes ?? []) {
    const own = catalog.selfManaged.architectures.get(type);
    if (!own) yield no("instanceTypes", `EC2 has no instance type ${type} in ${live.identity.region}. Correct it.`);
    else if (architecture && own !== architecture) {
      yield no("instanceTypes", `${type} is ${own}, but the group's image is for ${architecture}. Remove it.`);
    }
  }
  const after = { ...present.instancesDistribution, ...settings };
  if (settings.spotInstancePools && (after.spotAllocationStrategy ?? "lowest-price") !== "lowest-price") {
    yield no("spotInstancePools", `Only lowest-price has pools, and not ${after.spotAllocationStrategy}. Remove this.`);
  }
  if ((settings.maxPrice ?? MIN_PRICE) < MIN_PRICE) yield no("maxPrice", `The least is ${MIN_PRICE}. Raise it.`);
  const { maxSize } = sizeOf(wanted, present, situation);
  if (mix && mix[0] > maxSize) {
    yield no("onDemandBaseCapacity", `${mix[0]} is more than the group's maximum, ${maxSize}. Change one of them.`);
  }
}
