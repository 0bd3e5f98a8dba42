import type { DesiredNodeGroup, TextMap } from "../../model/desired.ts";
import { CUSTOM_AMI } from "../../model/images.ts";
import type { Size } from "../../model/live.ts";
import type { GroupDefinition } from "../../model/node-change.ts";
import { placeOf } from "../../model/place.ts";
import type { Change } from "../../model/plan.ts";
import { showTaint } from "../../model/selectors.ts";
import { type Draft, type Outcome, refuse, type Situation } from "../framework/operation.ts";
import { nodeLabelsOf } from "./bootstrap.ts";
import { imageOfNew, type NewImage } from "./image.ts";
import { type Template, templateOfNew } from "./launch-template.ts";
import { subnetsOfNew } from "./placement.ts";
import { type Role, roleOfNew } from "./role.ts";

/** What a new group of either kind is made from. */
export interface Basics {
  readonly size: Size;
  readonly subnets: string[];
  readonly role: Role;
  readonly image: NewImage;
  readonly template: Template;
  /** All of its step but the input. */
  readonly draft: Omit<Draft, "input">;
}

/** What the forecast needs to know that differs by kind. */
type Traits = Pick<GroupDefinition, "spot" | "discoverable">;

/** eksctl's defaults. */
export function sizeOfNew({ desiredCapacity, minSize, maxSize }: DesiredNodeGroup): Size {
  const min = minSize ?? desiredCapacity ?? Math.min(2, maxSize ?? 2);
  const desired = desiredCapacity ?? min;
  return { minSize: min, desiredCapacity: desired, maxSize: maxSize ?? Math.max(desired, 1) };
}

/** The cluster's tags and the group's own. */
export const tagsOfNew = (group: DesiredNodeGroup, { desired }: Situation): TextMap => ({
  ...desired.tags,
  ...group.tags,
});

const added = (field: string, to: string | undefined): Change[] => (to ? [{ field, to }] : []);

function showImage({ amiType, release, id, family }: NewImage): string {
  if (amiType !== CUSTOM_AMI) return `${amiType} ${release ?? id}`;
  return id ? `${id}, ${family}` : "the launch template's";
}

const showPolicies = (role: Role): string | undefined =>
  "arn" in role
    ? undefined
    : [...role.policyArns.map((arn) => arn.split("/").at(-1)), ...Object.keys(role.inlinePolicies)].join(", ");

/** Each field is honoured, or refused by name. Undefined after a refusal that leaves nothing to go on with. */
export function* basicsOfNew(
  group: DesiredNodeGroup,
  traits: Traits,
  situation: Situation,
): Generator<Outcome, Basics | undefined> {
  const { name, labels = {}, taints = [] } = group;
  const tags = tagsOfNew(group, situation);
  const size = sizeOfNew(group);
  for (const place of group.unmanaged) {
    yield refuse(place, "daytwo cannot honour this for a new group. Remove it, or create the group with eksctl.");
  }
  if (size.maxSize < 1) yield refuse(placeOf(group, "maxSize"), "A new group needs a maxSize of at least 1. Raise it.");
  const placed = yield* subnetsOfNew(group, situation);
  const role = yield* roleOfNew(group, situation);
  const image = yield* imageOfNew(group, situation);
  const template = image && (yield* templateOfNew(group, image, tags, situation));
  if (!image || !template) return undefined;

  const subnets = placed.map(({ id }) => id).sort();
  const zones = [...new Set(placed.map(({ zone }) => zone))].sort().join(", ");
  const visibility = placed.some((subnet) => subnet.public) ? "public" : "private";
  const changes = [
    {
      field: "nodes",
      to: `${size.desiredCapacity} × ${image.instanceTypes.join(" or ")}${traits.spot ? ", spot" : ""}`,
    },
    { field: "size", to: `${size.minSize} to ${size.maxSize}` },
    ...added("version", image.version),
    { field: "image", to: showImage(image) },
    { field: "subnets", to: `${subnets.length} ${visibility}, in ${zones}` },
    { field: "role", to: "arn" in role ? role.arn : `${role.name} (new)` },
    ...added("policies", showPolicies(role)),
    { field: "launchTemplate", to: "id" in template ? `${template.id}, version ${template.version}` : "(new)" },
    ...added("securityGroups", group.securityGroups?.attachIDs?.join(", ")),
    ...Object.entries(labels).map(([key, to]) => ({ field: `labels.${key}`, to })),
    ...taints.map((taint) => ({ field: "taints", to: showTaint(taint) })),
    ...Object.entries(tags).map(([key, to]) => ({ field: `tags.${key}`, to })),
  ];
  const definition: GroupDefinition = {
    ...traits,
    name,
    managed: group.kind === "managed",
    instanceTypes: [...image.instanceTypes],
    windows: false,
    subnets,
    labels: nodeLabelsOf(group),
    taints: [...taints],
    opaque: "id" in template,
    maxPods: group.maxPodsPerNode,
    size: size.desiredCapacity,
    maxSize: size.maxSize,
    updateStrategy: "DEFAULT",
    updateConfig: group.updateConfig ?? {},
    instanceIds: [],
  };
  const draft: Basics["draft"] = {
    target: name,
    changes,
    nodes: { kind: "create", group: name, definition },
    stage: image.stage,
    provides: "capacity",
    awaits: ["network"],
    sensitive: "data" in template && template.data.UserData !== undefined,
    notes: image.notes,
  };
  return { size, subnets, role, image, template, draft };
}
