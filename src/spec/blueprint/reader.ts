import type { DesiredCluster } from "../../model/desired.ts";
import { remembered } from "../../model/maps.ts";
import { type Place, placeOf, type Remark } from "../../model/place.ts";
import type { CompanionReader } from "../companions.ts";
import { object, type Reader } from "../yaml/readers.ts";
import { peek, peekText } from "../yaml/tree.ts";
import { type AddonDocument, addonDocument, addonVersionDocument } from "./addon-document.ts";
import { type BlueprintDocument, blueprintDocument, blueprintVersionDocument } from "./blueprint-document.ts";
import { type Bundled, bundle, pathOf } from "./bundle.ts";
import { headShape } from "./identity.ts";
import { type Library, lookUp, resolve } from "./resolve.ts";

type Definition = BlueprintDocument | AddonDocument;

const READERS: Readonly<Record<string, Reader<Definition>>> = {
  blueprint: blueprintDocument,
  blueprintversion: blueprintVersionDocument,
  addon: addonDocument,
  addonversion: addonVersionDocument,
};

/** The versions that a cluster may come to have. */
export function mayUse(
  { blueprint, blueprintVersion = "latest" }: DesiredCluster,
  { name, version }: Pick<BlueprintDocument, "name" | "version">,
): boolean {
  return blueprint === name && [version, "latest"].includes(blueprintVersion);
}

function twinsIn(definitions: readonly Definition[]): Remark[] {
  const seen = new Map<string, Place>();
  return definitions.flatMap(({ kind, name, version, place }) => {
    const what = `${kind} ${name} ${version}`;
    const first = remembered(seen, what, () => place);
    const message = `The ${what} is also defined at ${first.file}:${first.line}. Keep only one.`;
    return first === place ? [] : [{ ...place, message }];
  });
}

/** Rafay's `Blueprint` and `Addon` documents, in both of their forms. */
export const blueprintReader: CompanionReader<Definition> = {
  kinds: Object.keys(READERS),

  read(tree, context) {
    const kind = peekText(tree, "kind")?.toLowerCase() ?? "";
    // In the older form, a bare document only declares the name.
    const isBare = !kind.endsWith("version") && !peek(tree, "spec");
    return isBare
      ? void object({ ...headShape, spec: () => undefined })(tree, context)
      : READERS[kind]?.(tree, context);
  },

  tiesOf(definition) {
    if (definition.kind === "Addon") {
      const { paths = [], chartPath = [], valuesPaths = [] } = definition.artifact;
      const named = [paths, chartPath, valuesPaths].flat().map(pathOf);
      return { defines: [`addon ${definition.name}`], needs: [], named };
    }
    const { name, base, members } = definition;
    const needs = [...(base ? [`blueprint ${base.name}`] : []), ...members.map((member) => `addon ${member.name}`)];
    return { defines: [`blueprint ${name}`], needs, named: [] };
  },

  link(definitions, objections, { clusters, open }) {
    const bundles = new Map<AddonDocument, Bundled>();
    const library: Library = {
      blueprints: definitions.filter((each) => each.kind === "Blueprint"),
      addons: definitions.filter((each) => each.kind === "Addon"),
      bundled: (addon) => remembered(bundles, addon, () => bundle(addon, open)),
    };
    const said = new Set<string>();
    const report = (severity: "error" | "warn", remarks: readonly Remark[]): void => {
      for (const remark of remarks) {
        const key = JSON.stringify(remark);
        if (!said.has(key)) objections[severity](remark, remark.message);
        said.add(key);
      }
    };

    report("error", twinsIn(definitions));
    for (const cluster of clusters) {
      const { blueprint: name, blueprintVersion: version = "latest" } = cluster;
      if (!name || version === "latest" || !library.blueprints.some((each) => each.name === name)) continue;
      const reference = { name, version, place: placeOf(cluster, "blueprintVersion") };
      lookUp(library.blueprints, "Blueprint", reference, (place, message) => void objections.error(place, message));
    }

    // What no cluster uses may be wrong without stopping a plan. With no cluster at all, it is what is being checked.
    const isUsed = (document: BlueprintDocument): boolean =>
      clusters.length === 0 || clusters.some((cluster) => mayUse(cluster, document));
    const resolved = library.blueprints.map((document) => ({
      ...resolve(document, library),
      isUsed: isUsed(document),
    }));
    const ofAddons = library.addons.map(library.bundled);
    report(
      "error",
      [...resolved.filter(({ isUsed }) => isUsed), ...(clusters.length > 0 ? [] : ofAddons)].flatMap(
        ({ errors }) => errors,
      ),
    );
    report(
      "warn",
      [...resolved, ...ofAddons].flatMap(({ errors }) => errors),
    );
    report(
      "warn",
      [...resolved.map(({ blueprint }) => blueprint), ...ofAddons].flatMap(({ obstacles }) => obstacles),
    );

    // A cluster that names no blueprint may turn out to have any of them, and then its errors stop a sync.
    const blueprints = resolved.map(({ blueprint, errors }) => ({
      ...blueprint,
      obstacles: [...errors, ...blueprint.obstacles],
    }));
    return () => (blueprints.length > 0 ? { blueprints } : {});
  },
};
