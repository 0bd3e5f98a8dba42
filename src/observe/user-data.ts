import { parse as parseToml, TomlError } from "smol-toml";
import { z } from "zod";
import { userDataText } from "../aws/launch-templates.ts";
import type { FreeForm } from "../model/desired.ts";
import type { LiveSelfManagedGroup } from "../model/live.ts";

// What can be read back from a launch template's user data, which comes in base64.

export function textOf(userData = ""): string {
  try {
    return userDataText(userData);
  } catch {
    // No node could read it either.
    return "";
  }
}

export function bottlerocketSettingsIn(userData: string | undefined): FreeForm | undefined {
  try {
    const { settings } = parseToml(textOf(userData));
    return settings === undefined ? undefined : JSON.parse(JSON.stringify(settings));
  } catch (error) {
    // The user data of every other family is a script or MIME.
    if (error instanceof TomlError) return undefined;
    throw error;
  }
}

/** The family whose way of joining a cluster some user data takes. Ubuntu's is Amazon Linux 2's. */
export function familyOfUserData(userData: string | undefined): string | undefined {
  if (bottlerocketSettingsIn(userData)) return "Bottlerocket";
  const text = textOf(userData);
  if (text.includes("node.eks.aws")) return "AmazonLinux2023";
  if (text.includes("<powershell>")) return "Windows";
  return /\/etc\/eks\/bootstrap\.sh|bootstrap\.al2\.sh/.test(text) ? "AmazonLinux2" : undefined;
}

const bottlerocketSchema = z.object({
  kubernetes: z.object({
    "node-labels": z.record(z.string(), z.string()),
    "node-taints": z.record(z.string(), z.union([z.string(), z.array(z.string())])).default({}),
  }),
});

/** Of all the lists of labels that scripts may hold, the one that eksctl or Rafay wrote names the group. */
const LABELS = /(?:--node-labels|NODE_LABELS)=["']?((?=[\w./=,-]*\/nodegroup-name=)[\w./=,-]+)/;
const TAINTS = /(?:--register-with-taints|NODE_TAINTS)=["']?([\w./=:,-]+)/;

/** The labels and taints that a self-managed group's nodes register with. Nothing if they cannot be told. */
export function registrationIn(userData: string | undefined): Pick<LiveSelfManagedGroup, "labels" | "taints"> {
  const settings = bottlerocketSchema.safeParse(bottlerocketSettingsIn(userData)).data?.kubernetes;
  if (settings) {
    const taints = Object.entries(settings["node-taints"]);
    return {
      labels: settings["node-labels"],
      taints: taints.flatMap(([key, all]) => [all].flat().map((each) => `${key}=${each}`)),
    };
  }
  const text = textOf(userData);
  const labels = LABELS.exec(text)?.[1]?.split(",");
  if (!labels) return {};
  return {
    labels: Object.fromEntries(labels.map((pair) => pair.split("="))),
    taints:
      TAINTS.exec(text)?.[1]
        ?.split(",")
        .map((taint) => (taint.includes("=") ? taint : taint.replace(":", "=:"))) ?? [],
  };
}
