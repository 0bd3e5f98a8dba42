import { here, list, object, type Reader, refine } from "../yaml/readers.ts";
import { texts } from "../yaml/values.ts";
import { type Defined, headShape, nameOrVersion, type Reference, rafaysOwn, referenceTo } from "./identity.ts";

export interface Member extends Reference {
  readonly dependsOn: readonly string[];
}

export interface BlueprintDocument extends Defined {
  readonly kind: "Blueprint";
  readonly base?: Reference;
  readonly members: readonly Member[];
}

const members: Reader<Member[]> = list(
  refine(
    object({ name: nameOrVersion, version: nameOrVersion, dependsOn: texts }, ["name"]),
    ({ name, version, dependsOn = [] }, context) => ({ ...referenceTo(name, version, context), dependsOn }),
  ),
);

const base: Reader<Reference> = refine(
  object({ name: nameOrVersion, version: nameOrVersion }),
  ({ name, version }, context) => (name === undefined ? undefined : referenceTo(name, version, context)),
);

const spec = object(
  {
    version: nameOrVersion,
    base,
    customAddons: members,
    ...rafaysOwn(`componentsCriticality costProfile defaultAddons drift driftWebhook namespaceConfig networkPolicy
      opaPolicy placement privateKubeAPIProxies psp serviceMesh sharing type versionState`),
  },
  ["version"],
);

export const blueprintDocument: Reader<BlueprintDocument> = refine(
  object({ ...headShape, spec }, ["metadata", "spec"]),
  ({ metadata: name, spec: { version, base, customAddons = [] } }, context) => {
    return { kind: "Blueprint", name, version, place: here(context), base, members: customAddons };
  },
);

const olderSpec = object(
  {
    blueprint: nameOrVersion,
    baseSystemBlueprint: refine(nameOrVersion, (name, context) => referenceTo(name, undefined, context)),
    baseSystemBlueprintVersion: nameOrVersion,
    addons: members,
    ...rafaysOwn("driftAction kubevirt psps pspScope rafayIngress rafayMonitoringAndAlerting"),
  },
  ["blueprint"],
);

/** The older form, whose `metadata.name` is the version. */
export const blueprintVersionDocument: Reader<BlueprintDocument> = refine(
  object({ ...headShape, spec: olderSpec }, ["metadata", "spec"]),
  ({ metadata: version, spec }, context) => {
    const { baseSystemBlueprint: named, baseSystemBlueprintVersion } = spec;
    const base = named && { ...referenceTo(named.name, baseSystemBlueprintVersion, context), place: named.place };
    return { kind: "Blueprint", name: spec.blueprint, version, place: here(context), base, members: spec.addons ?? [] };
  },
);
