import { type Blueprint, isBuiltIn, newestOf } from "../../model/blueprint/definition.ts";
import { NAMESPACE, typeOf } from "../../model/blueprint/inventory.ts";
import type { Place, Remark } from "../../model/place.ts";
import { some } from "../../model/words.ts";
import type { AddonDocument } from "./addon-document.ts";
import type { BlueprintDocument, Member } from "./blueprint-document.ts";
import type { Bundled } from "./bundle.ts";
import type { Defined, Reference } from "./identity.ts";
import type { Located } from "./manifests.ts";

/** The definitions of all files. */
export interface Library {
  readonly blueprints: readonly BlueprintDocument[];
  readonly addons: readonly AddonDocument[];
  bundled(addon: AddonDocument): Bundled;
}

type Fail = (place: Place, message: string) => undefined;

/** So many fit into the inventory, which is one ConfigMap. */
const MAX_OBJECTS = 2000;
const MAX_ADDONS = 200;

export function lookUp<T extends Defined>(
  all: readonly T[],
  kind: string,
  { name, version, place }: Reference,
  fail: Fail,
): T | undefined {
  const named = all.filter((each) => each.name === name);
  const found = version === undefined ? newestOf(named) : named.find((each) => each.version === version);
  if (found) return found;
  if (named.length === 0) return fail(place, `No ${kind} is named ${name}. Add its document, here or with another -f.`);
  const versions = some(
    named.map((each) => each.version),
    5,
  );
  return fail(
    place,
    `The ${kind} ${name} has no version ${version}. The files define ${versions}. Write one of them, or add it.`,
  );
}

/** A blueprint and its bases, the furthest first. */
function lineageOf(
  blueprint: BlueprintDocument,
  { blueprints }: Library,
  fail: Fail,
  obstruct: Fail,
): BlueprintDocument[] {
  const lineage = [blueprint];
  for (let { base } = blueprint; base; ) {
    const { name, place } = base;
    const isDefined = blueprints.some((each) => each.name === name);
    if (!isDefined && isBuiltIn(name)) break;
    const next = lookUp(blueprints, "Blueprint", base, isDefined ? fail : obstruct);
    if (!next) break;
    if (lineage.includes(next)) {
      const circle = [...lineage, next].map((each) => `${each.name} ${each.version}`).join(" → ");
      fail(place, `The bases go round in a circle: ${circle}. Remove one.`);
      break;
    }
    lineage.push(next);
    base = next.base;
  }
  return lineage.reverse();
}

/** A blueprint's own entry replaces that of its base. */
function membersOf(lineage: readonly BlueprintDocument[], fail: Fail): Map<string, Member> {
  const members = new Map<string, Member>();
  for (const blueprint of lineage) {
    const own = new Set<string>();
    for (const member of blueprint.members) {
      if (own.has(member.name)) fail(member.place, `${member.name} is listed twice. Keep only one.`);
      own.add(member.name);
      members.set(member.name, member);
    }
  }
  return members;
}

/** As listed, except that each comes after those that it depends on. */
function inDependencyOrder(members: ReadonlyMap<string, Member>, fail: Fail): Member[] {
  const ordered = new Set<Member>();
  const visit = (member: Member, trail: readonly string[]): void => {
    if (ordered.has(member)) return;
    for (const name of member.dependsOn) {
      const needed = members.get(name);
      if (!needed)
        fail(member.place, `This depends on ${name}, which the blueprint does not list. Add it, or correct dependsOn.`);
      else if (!trail.includes(name)) visit(needed, [...trail, name]);
      else {
        const circle = [...trail.slice(trail.indexOf(name)), name].join(" → ");
        fail(member.place, `dependsOn goes round in a circle: ${circle}. Remove one.`);
      }
    }
    ordered.add(member);
  };
  for (const member of members.values()) visit(member, [member.name]);
  return [...ordered];
}

function checkTwins(bundles: readonly Bundled[], fail: Fail): void {
  const seen = new Map<string, Located>();
  for (const [identity, object] of bundles.flatMap(({ objects }) => objects)) {
    const { manifest, file, line } = object;
    const twin = seen.get(identity);
    // Manifests from different makers each bring the namespace that they share.
    if (twin && typeOf(manifest) !== NAMESPACE) {
      const what = `${manifest.kind} ${manifest.metadata.name}`;
      fail({ file, line, path: "" }, `${what} is also defined at ${twin.file}:${twin.line}. Keep only one.`);
    }
    seen.set(identity, object);
  }
}

/** Follows a blueprint's references. It is not to be used if there are errors. */
export function resolve(document: BlueprintDocument, library: Library): { blueprint: Blueprint; errors: Remark[] } {
  const [errors, obstacles]: [Remark[], Remark[]] = [[], []];
  const fail: Fail = (place, message) => void errors.push({ ...place, message });
  const obstruct: Fail = (place, message) => void obstacles.push({ ...place, message });
  const tooMany = (): undefined =>
    fail(
      document.place,
      `This passes a blueprint's limit of ${MAX_ADDONS} add-ons or ${MAX_OBJECTS} manifests. List fewer.`,
    );

  const members = membersOf(lineageOf(document, library, fail, obstruct), fail);
  const bundles = (members.size > MAX_ADDONS ? (tooMany() ?? []) : inDependencyOrder(members, fail))
    .flatMap((member) => lookUp(library.addons, "Addon", member, fail) ?? [])
    .map(library.bundled);
  checkTwins(bundles, fail);
  if (bundles.flatMap(({ objects }) => objects).length > MAX_OBJECTS) tooMany();
  const blueprint = {
    name: document.name,
    version: document.version,
    addons: bundles.map(({ addon }) => addon),
    obstacles: [...obstacles, ...bundles.flatMap((each) => each.obstacles)],
  };
  return { blueprint, errors: [...errors, ...bundles.flatMap((each) => each.errors)] };
}
