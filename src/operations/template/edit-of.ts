import { customAmiOf } from "../../model/ami.ts";
import type { DesiredNodeGroup } from "../../model/desired.ts";
import { CUSTOM_AMI } from "../../model/images.ts";
import type { LiveManagedGroup } from "../../model/live.ts";
import { placeOf } from "../../model/place.ts";
import type { Change } from "../../model/plan.ts";
import { type Outcome, refuse, type Situation } from "../framework/operation.ts";
import type { TemplateEdit } from "./edit.ts";
import { familyRefusals, imageRefusals } from "./image.ts";
import { securityGroupEditOf } from "./security-groups.ts";
import { settingsEditOf } from "./settings-edit.ts";
import { staleTags } from "./stale-tags.ts";

export interface PlannedEdit {
  readonly edit: TemplateEdit;
  readonly changes: readonly Change[];
  readonly notes: readonly string[];
}

/**
 * What has to change in a managed group's launch template, or in an empty one if it has none. Undefined if nothing does.
 * It does not judge whether EKS can do that in place, nor the Kubernetes version of an image.
 */
export function* editOf(
  wanted: DesiredNodeGroup,
  present: LiveManagedGroup,
  situation: Situation,
): Generator<Outcome, PlannedEdit | undefined> {
  const machine = situation.catalog.nextVersions.get(present.name)?.machine ?? present.machine;
  const imageId = wanted.ami === machine.ami ? undefined : customAmiOf(wanted);
  const groups = yield* securityGroupEditOf(wanted, { ...present, machine }, situation);
  const bottlerocket = yield* settingsEditOf(wanted, { ...present, machine });
  const field = (imageId && "ami") ?? (groups && "securityGroups.attachIDs") ?? (bottlerocket && "bottlerocket");
  if (!field) return undefined;

  const place = placeOf(wanted, field);
  const version = wanted.launchTemplate?.version;
  if (version) {
    yield refuse(
      place,
      `The file holds the group at version ${version} of its launch template, which says otherwise. Make the change in a new version and name that, or remove launchTemplate.version.`,
    );
    return undefined;
  }
  if (present.templateOrigin === "gone") {
    yield refuse(place, "The launch template version that the group runs has been deleted. Add a new group instead.");
    return undefined;
  }
  if (imageId) {
    yield* imageRefusals(place, imageId, wanted.instanceTypes ?? present.instanceTypes, situation);
    if (present.amiType === CUSTOM_AMI) yield* familyRefusals(place, imageId, wanted, machine, situation);
  }

  const tags = staleTags(wanted, present, situation);
  const stale = tags && [...Object.keys(tags.set), ...tags.remove].sort().join(", ");
  return {
    edit: { imageId, securityGroupIds: groups?.securityGroupIds, settings: bottlerocket?.settings, tags },
    changes: [
      ...(imageId ? [{ field: "ami", from: machine.ami ?? "EKS's own image", to: imageId }] : []),
      ...(groups?.changes ?? []),
      ...(bottlerocket?.changes ?? []),
    ],
    notes: [
      ...(groups?.notes ?? []),
      ...(stale ? [`The launch template's tags catch up with the file: ${stale}.`] : []),
    ],
  };
}
