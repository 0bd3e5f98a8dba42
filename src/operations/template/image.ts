import type { DesiredNodeGroup } from "../../model/desired.ts";
import type { Place } from "../../model/place.ts";
import { type Outcome, refuse, type Situation } from "../framework/operation.ts";

/** Why machines of these types cannot start from an image. Its kubelet's version is for the caller to judge. */
export function* imageRefusals(
  place: Place,
  id: string,
  instanceTypes: readonly string[],
  { live, catalog }: Situation,
): Generator<Outcome> {
  const ami = catalog.amis.get(id);
  if (!ami) {
    const where = `${live.identity.region} that account ${live.identity.account} may use`;
    return yield refuse(place, `There is no image ${id} in ${where}. Correct it, or share or copy the image.`);
  }
  if (ami.state !== "available") yield refuse(place, `The image ${id} is ${ami.state}. Name one that is available.`);
  const unfit = instanceTypes.filter(
    (type) => (catalog.architectures.get(type) ?? ami.architecture) !== ami.architecture,
  );
  if (unfit.length > 0) {
    yield refuse(place, `The image ${id} is for ${ami.architecture}, unlike ${unfit.join(", ")}. Name one that fits.`);
  }
}

/** Each family reads another kind of user data, and an edit keeps the user data. */
export function* familyRefusals(
  place: Place,
  id: string,
  wanted: DesiredNodeGroup,
  machine: { readonly ami?: string; readonly bottlerocketSettings?: object },
  { catalog }: Situation,
): Generator<Outcome> {
  const plain = (family: string | undefined): string | undefined => family?.replace(/Fips$|Server.*/, "");
  const family = plain(catalog.amis.get(id)?.family);
  const running = machine.bottlerocketSettings ? "Bottlerocket" : catalog.amis.get(machine.ami ?? "")?.family;
  const expected = plain(running ?? wanted.amiFamily);
  if (family && expected && family !== expected) {
    yield refuse(
      place,
      `The image ${id} is ${family}, but the group's user data is for ${expected}, so its nodes would not join. Name an image of that family, or add a new group.`,
    );
  }
}
