import { DaytwoError } from "../../model/errors.ts";
import type { Container, Pod, Variable } from "../pod.ts";
import type { ReadSource, SourceKind } from "../sources.ts";

/** As in a real container, where the kernel takes no longer variable. It also bounds what `$(A)$(A)` can grow to. */
const MAX_VALUE_CHARACTERS = 128 * 1024;

export interface Surroundings {
  readonly read: ReadSource;
  readonly links: ReadonlyMap<string, string>;
  /** Told of each variable or source that is left out. */
  readonly onSkip: (message: string) => void;
}

/** The pod names something that is not there. It may yet be made, so the pod waits. */
export class UnresolvedError extends DaytwoError {}

function fieldOf({ metadata, spec }: Pod, path: string): string | undefined {
  const [, map, key = ""] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(path) ?? [];
  if (map === "labels" || map === "annotations") return new Map(Object.entries(metadata[map] ?? {})).get(key) ?? "";
  return {
    "metadata.name": metadata.name,
    "metadata.namespace": metadata.namespace,
    "metadata.uid": metadata.uid,
    "spec.nodeName": spec.nodeName,
    "spec.serviceAccountName": spec.serviceAccountName,
  }[path];
}

/** `$(NAME)` is a variable's value if there is one, and `$$` is `$`. */
function expanded(text: string, known: ReadonlyMap<string, string>): string {
  let grown = 0;
  return text.replace(/\$\$|\$\(([^)]{0,1024})\)/g, (whole, name?: string) => {
    const value = name === undefined ? "$" : (known.get(name) ?? whole);
    grown += value.length;
    if (grown <= MAX_VALUE_CHARACTERS) return value;
    throw new UnresolvedError(`With $(${name}) filled in, a value passes the limit of 128 KiB. Shorten it.`);
  });
}

async function resolved(pod: Pod, container: Container, { read, links, onSkip }: Surroundings): Promise<Container> {
  const { namespace } = pod.metadata;
  const missing = (what: string, isOptional = false): undefined => {
    const absence = `The container ${container.name} names ${what}, which does not exist.`;
    if (!isOptional) throw new UnresolvedError(`${absence} Create it, or mark it optional.`);
    onSkip(`${absence} It is optional, and was left out.`);
  };
  const kindOf = (isSecret: unknown): SourceKind => (isSecret ? "Secret" : "ConfigMap");

  async function valueFrom(name: string, source: NonNullable<Variable["valueFrom"]>): Promise<string | undefined> {
    const { configMapKeyRef, secretKeyRef, fieldRef } = source;
    const from = secretKeyRef ?? configMapKeyRef;
    if (from) {
      const kind = kindOf(secretKeyRef);
      const data = new Map(Object.entries((await read(kind, namespace, from.name)) ?? {}));
      return data.get(from.key) ?? missing(`the key ${from.key} of the ${kind} ${from.name}`, from.optional);
    }
    const value = fieldRef && fieldOf(pod, fieldRef.fieldPath);
    const wanted = fieldRef?.fieldPath ?? Object.keys(source).join();
    if (value === undefined) onSkip(`A virtual node has no ${wanted}, so ${container.name} does not get ${name}.`);
    return value;
  }

  const values = new Map(links);
  for (const { prefix = "", configMapRef, secretRef } of container.envFrom ?? []) {
    const from = secretRef ?? configMapRef;
    if (!from) continue;
    const kind = kindOf(secretRef);
    const data = (await read(kind, namespace, from.name)) ?? missing(`the ${kind} ${from.name}`, from.optional);
    for (const [key, value] of Object.entries(data ?? {})) values.set(prefix + key, value);
  }
  for (const { name, value = "", valueFrom: source } of container.env ?? []) {
    const text = source ? await valueFrom(name, source) : expanded(value, values);
    if (text !== undefined) values.set(name, text);
  }
  return {
    ...container,
    envFrom: undefined,
    env: values.size > 0 ? [...values].map(([name, value]) => ({ name, value })) : undefined,
    command: container.command?.map((word) => expanded(word, values)),
    args: container.args?.map((word) => expanded(word, values)),
  };
}

/** The pod with a plain value for every variable, since a provider cannot look them up. It holds secrets. */
export async function withEnvironment(pod: Pod, surroundings: Surroundings): Promise<Pod> {
  const all = (containers: readonly Container[]): Promise<Container[]> =>
    Promise.all(containers.map((container) => resolved(pod, container, surroundings)));
  const containers = await all(pod.spec.containers);
  const initContainers = pod.spec.initContainers && (await all(pod.spec.initContainers));
  return { ...pod, spec: { ...pod.spec, containers, initContainers } };
}
