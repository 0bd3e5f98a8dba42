import type { DesiredCluster } from "../model/desired.ts";
import { CUSTOM_AMI } from "../model/images.ts";
import { isWrecked } from "../model/live.ts";
import { isUnfinished } from "../model/new-groups.ts";
import { hasAutoscalerTag } from "../model/ownership.ts";
import { placeOf } from "../model/place.ts";
import { note, type Outcome, refuse, type Situation } from "../operations/framework/operation.ts";

// A command changes one thing about the groups that it names. It does not carry on what earlier applies have left.

const OPERATIONS = { size: ["nodegroup.drain", "nodegroup.scale"], image: ["nodegroup.roll"] };

export const mayUse = ({ only }: DesiredCluster, operation: string): boolean =>
  !only || OPERATIONS[only].includes(operation);

/** Refuses what a file would get by creating or replacing a group. */
export function* restOfDirective({ desired, live, autoscalerRuns }: Situation): Generator<Outcome> {
  for (const wanted of desired.nodeGroups) {
    const { name, kind, source } = wanted;
    const [present, namesake] = live.nodeGroups.filter((group) => group.name === name);
    const isCustom = (present?.amiType ?? CUSTOM_AMI) === CUSTOM_AMI;
    if (present?.kind !== kind) {
      yield refuse(source.place, `There is no ${kind} group ${name} any more. See \`daytwo nodegroup list\`.`);
    } else if (namesake) {
      yield refuse(source.place, `Two groups go by the name ${name}. Change the name tag of a self-managed one.`);
    } else if (isUnfinished(present) || (present.kind === "managed" && isWrecked(present))) {
      yield refuse(source.place, `${name} has not come up, or is being deleted. Apply the cluster's file first.`);
    } else if (desired.only === "size") {
      const isScaled = present.minSize < present.maxSize && (autoscalerRuns || hasAutoscalerTag(present));
      if (isScaled && wanted.desiredCapacity !== undefined) {
        yield note(`An autoscaler may change the size of ${name} again. Only --min and --max hold it.`);
      }
    } else if (isCustom && !wanted.ami) {
      yield refuse(source.place, `${name} runs an image that is not EKS's own. Name its successor with --ami.`);
    } else if (!isCustom && wanted.ami && kind === "managed") {
      yield refuse(
        placeOf(wanted, "ami"),
        `EKS cannot move ${name} from its own images to a custom one. Put the ami in the cluster's file, and apply that with --allow-replace.`,
      );
    } else if (kind === "self-managed" && wanted.releaseVersion && wanted.releaseVersion !== "latest") {
      yield refuse(placeOf(wanted, "releaseVersion"), `${name} is self-managed. Name that release's image with --ami.`);
    }
  }
}
