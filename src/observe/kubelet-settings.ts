import { z } from "zod";
import { parseConfiguration } from "../model/configuration.ts";
import { type FreeForm, TAINT_EFFECTS, type Taint } from "../model/desired.ts";
import type { KubeletSettings } from "../model/live.ts";
import { taintSchema, textMapSchema } from "../model/node-change.ts";
import { bottlerocketSettingsIn, textOf } from "./user-data.ts";

/** The kubelet's own default, which holds when EKS's script is told not to work one out. */
const KUBELET_MAX_PODS = 110;
const NOTHING: KubeletSettings = { labels: {}, taints: [], opaque: false };
const UNREADABLE: KubeletSettings = { ...NOTHING, opaque: true };

/** `unseen` says that there is more than this user data: a custom image, or a template that is gone. */
export function kubeletSettingsIn(userData: string | undefined, unseen: boolean): KubeletSettings {
  const settings = bottlerocketSettingsIn(userData);
  const found = settings ? [ofBottlerocket(settings)] : partsOf(textOf(userData)).flatMap(ofPart);
  return merged([unseen ? UNREADABLE : NOTHING, ...found]);
}

/** Later ones win. */
function merged(all: readonly KubeletSettings[]): KubeletSettings {
  return {
    labels: Object.assign({}, ...all.map(({ labels }) => labels)),
    taints: all.findLast(({ taints }) => taints.length > 0)?.taints ?? [],
    maxPods: all.findLast(({ maxPods }) => maxPods !== undefined)?.maxPods,
    opaque: all.some(({ opaque }) => opaque),
  };
}

/** The bodies of a MIME document, or the whole of anything else. */
function partsOf(text: string): string[] {
  const boundary = /^Content-Type:\s*multipart\/[^\n]*?\s*boundary="?([^"\r\n;]+)/im.exec(text)?.[1];
  if (!boundary) return [text];
  return `\n${text}`
    .split(`\n--${boundary}`)
    .slice(1)
    .flatMap((part) => {
      const [, headers = "", body = ""] = /^(.*?)\n\r?\n(.*)$/s.exec(part) ?? [];
      return partsOf(/^Content-Transfer-Encoding:\s*base64/im.test(headers) ? textOf(body.trim()) : body);
    });
}

function ofPart(text: string): KubeletSettings[] {
  const isNodeConfig = text.includes("node.eks.aws/") && !/^\s*(#!|#cloud-config|<powershell>)/.test(text);
  if (!isNodeConfig) return [ofScript(text)];
  return text.split(/^---.*$/m).map((document) => ofNodeConfig(parseConfiguration(document)));
}

const kubeletSchema = z.object({
  flags: z.array(z.string()).nullish(),
  config: z
    .object({
      maxPods: z.number().optional(),
      registerWithTaints: z.array(taintSchema.extend({ value: z.string().default("") })).optional(),
    })
    .nullish(),
  maxPodsExpression: z.string().optional(),
});
const nodeConfigSchema = z.object({ spec: z.object({ kubelet: kubeletSchema.nullish() }).nullish() });

function ofNodeConfig(document: unknown): KubeletSettings {
  const read = nodeConfigSchema.safeParse(document);
  if (!read.success) return UNREADABLE;
  const { flags, config, maxPodsExpression } = read.data?.spec?.kubelet ?? {};
  return merged([
    { labels: {}, taints: config?.registerWithTaints ?? [], maxPods: config?.maxPods, opaque: !!maxPodsExpression },
    ...flagsIn(flags?.join(" ") ?? ""),
  ]);
}

/** The kubelet's flags, and the variables by which eksctl passes them to its own script. */
const FLAG =
  /(?:--(node-labels|register-with-taints|max-pods)[= ]|\b(NODE_LABELS|NODE_TAINTS|MAX_PODS)=)\\?["']?([^\s"'\\]*)/g;

function flagsIn(text: string): KubeletSettings[] {
  return [...text.matchAll(FLAG)].map(([, flag, variable, value = ""]) => {
    const name = (flag ?? variable ?? "").toLowerCase();
    const items = value.split(",").filter(Boolean);
    if (name.endsWith("pods")) return /^\d+$/.test(value) ? { ...NOTHING, maxPods: Number(value) } : UNREADABLE;
    if (name.endsWith("taints")) return ofTaints(items);
    const labels = items.filter((item) => /^[\w./-]+=[\w.-]*$/.test(item)).map((item) => item.split("="));
    return { labels: Object.fromEntries(labels), taints: [], opaque: labels.length < items.length };
  });
}

/** Each is `key=value:Effect` or `key:Effect`. */
function ofTaints(items: readonly string[]): KubeletSettings {
  const taints = items.flatMap((item): Taint[] => {
    const [, key, value = "", named] = /^([\w./-]+)(?:=([\w.-]*))?:(\w+)$/.exec(item) ?? [];
    const effect = TAINT_EFFECTS.find((each) => each === named);
    return key && effect ? [{ key, value, effect }] : [];
  });
  return { labels: {}, taints, opaque: taints.length < items.length };
}

/** A call of EKS's own script with no variable or command in its arguments. */
const PLAIN_BOOTSTRAP = /^(\/etc\/eks\/bootstrap\.sh|& "[^"]*Start-EKSBootstrap\.ps1")[^$`;|&]*$/;
/** A line that may reach the kubelet in another way, or run code from elsewhere. */
const MAY_CONFIGURE =
  /kube|node(adm|config)|label|taint|max.?pods|bootstrap|curl|wget|\bs3\b|base64|\.(sh|ps1|py)\b|^(source|eval|\.) /i;

function ofScript(text: string): KubeletSettings {
  const lines = text
    .replace(/\\\r?\n/g, " ")
    .split(/\r?\n/)
    .map((line) => line.trim().replace(/^#.*/, ""));
  const isHidden = (line: string): boolean =>
    MAY_CONFIGURE.test(line) && (!PLAIN_BOOTSTRAP.test(line) || line.includes("--config"));
  // Of two calls only one runs, and a condition decides which.
  const calls = lines.filter((line) => PLAIN_BOOTSTRAP.test(line));
  const opaque = /^\s*#include/.test(text) || lines.some(isHidden) || calls.length > 1;
  const maxPods = calls.some((call) => /--use-max-pods +["']?false/.test(call)) ? KUBELET_MAX_PODS : undefined;
  return merged([{ ...NOTHING, opaque, maxPods }, ...flagsIn(lines.join("\n"))]);
}

const bottlerocketSchema = z.object({
  "node-labels": textMapSchema.default({}),
  "node-taints": z.record(z.string(), z.union([z.string(), z.array(z.string())])).default({}),
  "max-pods": z.number().optional(),
});

function ofBottlerocket(settings: FreeForm): KubeletSettings {
  const read = bottlerocketSchema.safeParse(settings.kubernetes ?? {}).data;
  if (!read) return UNREADABLE;
  const taints = Object.entries(read["node-taints"]).flatMap(([key, all]) =>
    [all].flat().map((each) => `${key}=${each}`),
  );
  // Both run before the kubelet, and can change any setting.
  const opaque = "bootstrap-containers" in settings || "bootstrap-commands" in settings;
  return merged([{ labels: read["node-labels"], taints: [], maxPods: read["max-pods"], opaque }, ofTaints(taints)]);
}
