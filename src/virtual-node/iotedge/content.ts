import type { Container, Pod } from "../pod.ts";
import { withoutServiceLinks } from "../service-links.ts";
import { type Companions, type Login, type ModuleMap, type SystemModule, unfit } from "./config-maps.ts";

const MAX_MODULES = 50;
const PIECE_CHARACTERS = 512;
const MAX_PIECES = 100;
/** What the key of a twin cannot hold. */
const UNFIT_IN_KEY = /[.$#\s]/g;

/** Microsoft's connector said `on-unhealthy`, which by the runtime's documentation never restarts a module. */
const RESTART_POLICIES: Readonly<Record<string, string>> = { OnFailure: "on-failure", Never: "never" };

/** With its name in any letter case. */
export function annotationOf({ metadata: { annotations = {} } }: Pod, name: string): string | undefined {
  const given = Object.keys(annotations).find((key) => key.toLowerCase() === name.toLowerCase());
  return (annotations[name] ?? annotations[given ?? name])?.trim();
}

/** Docker's create options go as compact JSON, cut into numbered strings. */
function settingsOf(name: string, image: string | undefined, createOptions: object = {}): object {
  // Only ASCII, so that no cut falls inside a character.
  const text = JSON.stringify(createOptions).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  const pieces = text.match(new RegExp(`.{1,${PIECE_CHARACTERS}}`, "g")) ?? [];
  if (pieces.length > MAX_PIECES) {
    throw unfit(
      `The createOptions of ${name} pass the limit of ${MAX_PIECES * PIECE_CHARACTERS} characters. Shorten them.`,
    );
  }
  const keyOf = (index: number): string => `createOptions${index > 0 ? `${index}`.padStart(2, "0") : ""}`;
  return { image, ...Object.fromEntries(pieces.map((piece, index) => [keyOf(index), piece])) };
}

function moduleOf({ spec }: Pod, { name, image, command, args, env = [] }: Container, map: ModuleMap = {}): object {
  const variables = withoutServiceLinks(env).map(({ name, value = "" }) => ({ name, value }));
  const plain = variables.filter(({ name }) => !name.match(UNFIT_IN_KEY));
  // Docker takes the names that a twin does not.
  const odd = variables.filter(({ name }) => name.match(UNFIT_IN_KEY)).map(({ name, value }) => `${name}=${value}`);
  const Env = odd.length > 0 ? [map.createOptions?.Env ?? [], odd].flat() : map.createOptions?.Env;
  return {
    type: "docker",
    version: map.version || "1.0",
    status: map.status ?? "running",
    restartPolicy: map.restartPolicy ?? RESTART_POLICIES[spec.restartPolicy ?? ""] ?? "always",
    settings: settingsOf(name, image, { Entrypoint: command, Cmd: args, ...map.createOptions, Env }),
    env: plain.length > 0 ? Object.fromEntries(plain.map(({ name, value }) => [name, { value }])) : undefined,
  };
}

function systemModuleOf(name: "agent" | "hub", tag: string, { env, settings }: SystemModule = {}): object {
  const image = settings?.image ?? `mcr.microsoft.com/azureiotedge-${name}:${tag}`;
  return { type: "docker", env, settings: settingsOf(`edge${name}`, image, settings?.createOptions) };
}

export function loginsOf({ agent, pulls }: Companions): Record<string, Login> {
  const pulled = [...pulls].flatMap(([secret, logins = []]) =>
    logins.map((login, index) => [`${secret.replace(UNFIT_IN_KEY, "_")}-${index}`, login] as const),
  );
  return { ...agent?.runtime?.settings?.registryCredentials, ...Object.fromEntries(pulled) };
}

/** What the devices are to run. It holds secrets. */
export function contentOf(pod: Pod, companions: Companions, runtimeTag: string): object {
  const { agent, hub, modules } = companions;
  const { containers } = pod.spec;
  if (containers.length > MAX_MODULES) {
    throw unfit(
      `The pod has ${containers.length} containers, and a deployment at most ${MAX_MODULES} modules. Remove some.`,
    );
  }
  const routes = hub?.routes ?? { route: "FROM /* INTO $upstream" };
  const loggingOptions = annotationOf(pod, "loggingOptions") ?? "";
  const twins = {
    ...Object.fromEntries([...modules].map(([name, { desiredProperties }]) => [name, desiredProperties])),
    $edgeAgent: {
      schemaVersion: "1.0",
      runtime: {
        type: "docker",
        settings: { minDockerVersion: "v1.25", loggingOptions, registryCredentials: loginsOf(companions) },
      },
      systemModules: {
        edgeAgent: systemModuleOf("agent", runtimeTag, agent?.systemModules?.edgeAgent),
        edgeHub: {
          ...systemModuleOf("hub", runtimeTag, agent?.systemModules?.edgeHub),
          status: "running",
          restartPolicy: "always",
        },
      },
      modules: Object.fromEntries(containers.map((each) => [each.name, moduleOf(pod, each, modules.get(each.name))])),
    },
    $edgeHub: {
      // A route with a priority is an object, which only the later schema has.
      schemaVersion: Object.values(routes).every((route) => typeof route === "string") ? "1.0" : "1.1",
      routes,
      storeAndForwardConfiguration: {
        ...hub?.storeAndForwardConfiguration,
        timeToLiveSecs: hub?.storeAndForwardConfiguration?.timeToLiveSecs ?? 7200,
      },
    },
  };
  const given = Object.entries(twins).filter(([, desired]) => desired);
  return {
    modulesContent: Object.fromEntries(given.map(([name, desired]) => [name, { "properties.desired": desired }])),
  };
}

/** What the pod asks for and a deployment cannot say. */
export function leftOutOf({ spec }: Pod): string[] {
  // Admission gives every pod a token or two.
  const volumes = spec.volumes?.filter(({ name }) => !/^(kube-api-access-|aws-iam-token|eks-pod-identity)/.test(name));
  const ofContainers = ["ports", "resources", "livenessProbe", "readinessProbe", "securityContext", "workingDir"];
  const isSet = (value: unknown): boolean => Object.keys(value ?? {}).length > 0;
  return [
    ...(isSet(volumes) ? ["volumes"] : []),
    ...["initContainers", "securityContext"].filter((field) => isSet(spec[field])),
    ...ofContainers.filter((field) => spec.containers.some((container) => isSet(container[field]))),
  ].filter((field, index, all) => all.indexOf(field) === index);
}
