import type { Finding } from "../../model/finding.ts";
import type { CloudFacts } from "../../model/snapshot.ts";
import { typesIn, zonesOf } from "./machines.ts";
import { unknown } from "./unread.ts";
import type { Launch } from "./walk.ts";
import { doing } from "./wording.ts";

const NO_PROMISE = "A zone that offers a type may still have none to spare.";

export function* offeringFindings(launch: Launch, cloud: CloudFacts): Generator<Finding> {
  const { group, kind, most } = launch;
  const { name, instanceTypes: types } = group;
  const isNew = kind === "create" || kind === "replace";
  const zones = zonesOf(group, cloud);
  const barren = types.length === 0 ? [] : zones.filter((zone) => typesIn(group, zone, cloud).length === 0);
  const gaps = zones.flatMap((zone) =>
    types.filter((type) => !typesIn(group, zone, cloud).includes(type)).map((type) => `${type} in ${zone}`),
  );
  if (barren.length > 0) {
    const usable = [...launch.candidates].map(([subnet, { zone }]) => `${subnet} (${zone})`);
    yield {
      code: "instance-type-not-offered",
      severity: "blocker",
      objects: [name, ...barren],
      message: `${doing(launch)} asks for ${types.join(" or ")} in ${barren.join(" and ")}, where EC2 does not offer it.`,
      fix:
        usable.length > 0
          ? `Use only ${usable.join(", ")}, or add a type that is offered there. ${NO_PROMISE}`
          : "Choose another instance type, or subnets in other zones.",
    };
  } else if (gaps.length > 0 && isNew) {
    yield {
      code: "instance-type-partly-offered",
      severity: "note",
      objects: [name],
      message: `EC2 does not offer ${gaps.join(", ")}, so ${name} runs only its other types there.`,
      fix: "Add a type that every zone offers, if the group needs that choice.",
    };
  }

  // A zone in which the group runs a node offers one of its types.
  const proven = isNew ? [] : group.instanceIds.map((id) => cloud.instances[id]?.zone);
  const unlisted = types.filter((type) => !cloud.offerings[type]);
  if (unlisted.length > 0 && (isNew || most.some(({ zone }) => !proven.includes(zone)))) {
    const fact = `whether its zones offer ${unlisted.join(" or ")}`;
    yield unknown("instance-offerings-unknown", launch, fact, cloud, ["offerings"]);
  }
  const unsized = types.filter((type) => !cloud.instanceTypes[type] && cloud.offerings[type]?.length !== 0);
  if (types.length === 0 || (unsized.length > 0 && most.length > 0)) {
    const fact = types.length === 0 ? "its instance type" : `the size of ${unsized.join(" and ")}`;
    yield unknown("instance-type-unknown", launch, fact, cloud, ["instance-types"]);
  }
}
