import { offerKey } from "../../model/catalog.ts";
import type { DesiredNodeGroup } from "../../model/desired.ts";
import { amiTypeOf, CUSTOM_AMI, DEFAULT_FAMILY, instanceTypesOfNew } from "../../model/images.ts";
import { placeOf } from "../../model/place.ts";
import { compareVersions } from "../../model/versions.ts";
import { type Outcome, refuse, type Situation } from "../framework/operation.ts";
import { typeFieldOf } from "../group-rules.ts";
import { pinOf } from "../roll-route.ts";

const MAX_INSTANCE_TYPES = 20;

export interface NewImage {
  /** The control plane's version when the group is created, which is the only one that EKS creates groups at. */
  readonly stage: string;
  readonly amiType: string;
  readonly release?: string;
  readonly instanceTypes: readonly string[];
}

/** What a new group's nodes run on, and run. Undefined after a refusal. */
export function* imageOfNew(group: DesiredNodeGroup, situation: Situation): Generator<Outcome, NewImage | undefined> {
  const { desired, live, catalog, path, finalVersion } = situation;
  const template = catalog.templates.get(group.name);
  const instanceTypes = instanceTypesOfNew(group, desired.format, template);
  const family = group.amiFamily ?? DEFAULT_FAMILY;
  const typeField = typeFieldOf(group);
  function* no(field: string, message: string): Generator<Outcome, undefined> {
    yield refuse(placeOf(group, field), message);
  }

  if (group.ami?.startsWith("ami-")) {
    return yield* no(
      "ami",
      "daytwo cannot write the user data for a custom AMI yet. Put both in a launchTemplate of your own.",
    );
  }
  if (instanceTypes.length > MAX_INSTANCE_TYPES) {
    return yield* no(typeField, `EKS takes at most ${MAX_INSTANCE_TYPES} types. Remove some.`);
  }
  const amiTypes = new Set<string | undefined>();
  for (const type of instanceTypes) {
    const hardware = catalog.hardware.get(type);
    if (!hardware) {
      return yield* no(typeField, `EC2 has no instance type ${type} in ${live.identity.region}. Choose another.`);
    }
    amiTypes.add(template?.ami ? CUSTOM_AMI : amiTypeOf(family, hardware));
  }
  const [amiType, another] = amiTypes;
  if (!amiType) {
    return yield* no("amiFamily", `daytwo cannot create ${family} groups. Use Amazon Linux or Bottlerocket.`);
  }
  if (another) {
    return yield* no(typeField, `These types need different images, ${amiType} and ${another}. Make a group for each.`);
  }

  const pin = pinOf(group, amiType);
  if ("message" in pin) return yield* no("releaseVersion", pin.message);
  const stage = pin.version ?? finalVersion;
  // Any earlier, and the group would have to roll straight away.
  const possible = path.slice(-2);
  if (!possible.includes(stage)) {
    return yield* no(
      pin.field,
      `EKS creates a group only at the cluster's version, here ${possible.join(" or ")}. Change or remove this.`,
    );
  }
  if (amiType === CUSTOM_AMI) return { stage, amiType, instanceTypes };

  const newest = catalog.images.get(offerKey(amiType, stage))?.release;
  if (!newest) return yield* no("amiFamily", `EKS has no ${amiType} image for ${stage}. Use another amiFamily.`);
  if (pin.release && compareVersions(pin.release, newest) > 0) {
    return yield* no(
      "releaseVersion",
      `EKS's newest release for ${stage} is ${newest}. Write that one, or an earlier one.`,
    );
  }
  return { stage, amiType, release: pin.release ?? newest, instanceTypes };
}
