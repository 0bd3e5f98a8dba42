import { isIP, isIPv6 } from "node:net";
import { DaytwoError } from "../model/errors.ts";
import { OLD_TAINT_KEY, TAINT_KEY } from "../model/virtual-taint.ts";
import type { KubeletSettings } from "./kubelet.ts";
import type { Taint } from "./node/shape.ts";
import { objectName } from "./pod.ts";

export interface KubeletFlags {
  readonly provider: "web" | "iotedge";
  readonly nodename?: string;
  readonly namespace?: string;
  readonly os: "linux" | "windows";
  readonly disableTaint?: boolean;
  readonly taint?: string;
  readonly podSyncWorkers: number;
}

type Warn = (message: string) => void;

const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
const LABEL_VALUE = "[A-Za-z0-9]([\\w.-]{0,61}[A-Za-z0-9])?";

/** A variable that is set to nothing states nothing. */
export const variableIn = (env: NodeJS.ProcessEnv, name: string): string | undefined => env[name]?.trim() || undefined;

function check(isValid: boolean, what: string, value: string, next: string): void {
  if (!isValid) throw new DaytwoError(`${what} cannot be "${value}". ${next}`);
}

function taintOf(flags: KubeletFlags, env: NodeJS.ProcessEnv, warn: Warn): Taint | undefined {
  if (flags.taint) warn("--taint is deprecated. Give the taint's key in VKUBELET_TAINT_KEY.");
  if (flags.disableTaint) return undefined;
  const key = variableIn(env, "VKUBELET_TAINT_KEY") ?? variableIn(env, "VK_TAINT_KEY") ?? (flags.taint || TAINT_KEY);
  // Unlike the others, an empty value means something: the old taint had none, and nor have its tolerations.
  const value = env.VKUBELET_TAINT_VALUE?.trim() ?? (key === OLD_TAINT_KEY ? "" : flags.provider);
  const named = variableIn(env, "VKUBELET_TAINT_EFFECT") ?? "NoSchedule";
  const effect = EFFECTS.find((each) => each.toLowerCase() === named.toLowerCase()) ?? named;
  const isKey = new RegExp(`^([a-z0-9.-]{1,253}/)?${LABEL_VALUE}$`).test(key);
  check(isKey, "The taint's key", key, `Give only a key, such as ${TAINT_KEY}.`);
  const isValue = new RegExp(`^(${LABEL_VALUE})?$`).test(value);
  check(isValue, "VKUBELET_TAINT_VALUE", value, "Use at most 63 letters, digits, dashes, dots and underscores.");
  check(EFFECTS.includes(effect), "VKUBELET_TAINT_EFFECT", effect, `Give one of ${EFFECTS.join(", ")}.`);
  return { key, value: value || undefined, effect };
}

export function kubeletSettingsOf(flags: KubeletFlags, env: NodeJS.ProcessEnv, warn: Warn): KubeletSettings {
  const nodeName = flags.nodename ?? variableIn(env, "DEFAULT_NODE_NAME") ?? "virtual-kubelet";
  const { namespace = "", os, podSyncWorkers: workers } = flags;
  const port = variableIn(env, "KUBELET_PORT") ?? "10250";
  const ip = variableIn(env, "VKUBELET_POD_IP");
  const host = variableIn(env, "KUBELET_ADDRESS") ?? (isIPv6(ip ?? "") ? "::" : "0.0.0.0");

  const isName = (name: string): boolean => objectName.safeParse(name).success;
  check(isName(nodeName), "--nodename", nodeName, "Use lower-case letters, digits, dashes and dots.");
  check(!namespace || isName(namespace), "--namespace", namespace, "Name one namespace, or none for all.");
  check(/^\d+$/.test(port) && Number(port) < 65_536, "KUBELET_PORT", port, "Give a number up to 65535.");
  check(isIP(host) > 0, "KUBELET_ADDRESS", host, "Give an IP address.");
  if (ip) check(isIP(ip) > 0, "VKUBELET_POD_IP", ip, "Give an IP address.");
  else warn("VKUBELET_POD_IP is not set, so the API server may not find this kubelet to ask it for logs.");

  const [cert, key, ca] = ["CERT", "KEY", "CA_CERT"].map((name) => variableIn(env, `APISERVER_${name}_LOCATION`));
  const taint = taintOf(flags, env, warn);
  const owner = variableIn(env, "VKUBELET_OWNER");
  return { nodeName, owner, namespace, os, workers, taint, ip, host, port: Number(port), tls: { cert, key, ca } };
}
