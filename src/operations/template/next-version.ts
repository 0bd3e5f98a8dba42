import { customAmiOf } from "../../model/ami.ts";
import type { DesiredNodeGroup } from "../../model/desired.ts";
import { CUSTOM_AMI } from "../../model/images.ts";
import type { LiveManagedGroup } from "../../model/live.ts";
import { placeOf } from "../../model/place.ts";
import type { Change } from "../../model/plan.ts";
import { attachedTo } from "../../model/security-groups.ts";
import { finding, type Outcome, refuse, type Situation } from "../framework/operation.ts";
import { imageRefusals } from "./image.ts";
import { checkSecurityGroups } from "./security-groups.ts";

export interface PlannedVersion {
  readonly version: string;
  readonly changes: readonly Change[];
  /** Set if it names another image. */
  readonly imageId?: string;
  readonly regroups: boolean;
}

/** The version of the user's own launch template that the file moves a group to, if it does. */
export function* nextVersionOf(
  wanted: DesiredNodeGroup,
  present: LiveManagedGroup,
  situation: Situation,
): Generator<Outcome, PlannedVersion | undefined> {
  const { live, catalog } = situation;
  const { id, version } = wanted.launchTemplate ?? {};
  const { name, launchTemplate: running, amiType } = present;
  if (!running || !version || id !== running.id || version === running.version) return undefined;
  const place = placeOf(wanted, "launchTemplate.version");
  const next = catalog.nextVersions.get(name);
  if (!next) {
    yield refuse(place, `The launch template ${id} has no version ${version}. Correct it.`);
    return undefined;
  }
  if (!!next.machine.ami !== (amiType === CUSTOM_AMI)) {
    const how = "Copy that version to a new launch template, and name that with --allow-replace.";
    yield refuse(place, `No roll can move a group between EKS's own images and custom ones. ${how}`);
    return undefined;
  }
  for (const what of next.forbidden) {
    yield refuse(place, `EKS takes no version ${what}. Make another version, and name that.`);
  }

  const [before, after] = [attachedTo(present.machine, live), attachedTo(next.machine, live)];
  const regroups = before.join() !== after.join();
  if (regroups) yield* checkSecurityGroups(place, present, after, situation);

  const { newInstanceType: type } = next;
  const image = customAmiOf(next.machine);
  const imageId = next.machine.ami === present.machine.ami ? undefined : next.machine.ami;
  if (type && catalog.architectures.get(type) === undefined) {
    yield refuse(place, `${live.identity.region} has no instance type ${type}. Make another version, and name that.`);
  } else if (image && (imageId || type)) {
    yield* imageRefusals(place, image, type ? [type] : present.instanceTypes, situation);
  } else if (
    type &&
    !next.machine.ami &&
    (catalog.architectures.get(type) === "arm64") !== amiType.includes("ARM_64")
  ) {
    yield refuse(place, `${type} cannot run the group's image, ${amiType}. Make another version, and name that.`);
  }
  if (type) {
    yield finding({
      code: "new-instance-type-not-forecast",
      severity: "unknown",
      objects: [name],
      message: `The new nodes of ${name} will be ${type}, but the forecast takes them to be like the present ones.`,
      fix: `Check that the pods fit on ${type}.`,
    });
  }
  const changes = [{ field: "launchTemplate.version", from: running.version, to: version }, ...next.changes];
  return { version, changes, imageId, regroups };
}
