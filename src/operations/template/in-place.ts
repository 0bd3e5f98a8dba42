import { customAmiOf } from "../../model/ami.ts";
import type { DesiredNodeGroup } from "../../model/desired.ts";
import { CUSTOM_AMI } from "../../model/images.ts";
import type { LiveManagedGroup } from "../../model/live.ts";
import type { Situation } from "../framework/operation.ts";
import { editOf } from "./edit-of.ts";

/**
 * The field whose change of template no roll can carry out: EKS cannot add a template to a group, nor move one between
 * its own images and custom ones.
 */
export function beyondRolling(
  wanted: DesiredNodeGroup,
  present: LiveManagedGroup,
  situation: Situation,
): string | undefined {
  const custom = present.amiType === CUSTOM_AMI;
  const next = situation.catalog.nextVersions.get(present.name);
  if (next) return !!next.machine.ami === custom ? undefined : "launchTemplate.version";
  if (!custom && customAmiOf(wanted) && !wanted.launchTemplate?.version) return "ami";
  if (present.launchTemplate) return undefined;

  const diff = editOf(wanted, present, situation);
  let turn = diff.next();
  while (!turn.done) turn = diff.next();
  return turn.value && (turn.value.edit.securityGroupIds ? "securityGroups.attachIDs" : "bottlerocket");
}
