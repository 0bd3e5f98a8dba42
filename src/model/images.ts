import { familyInName } from "./ami.ts";

import type { DesiredNodeGroup, Format } from "./desired.ts";

// Files name an image by its family, and EKS by an AMI type, which also tells the processor and accelerator.

export interface Hardware {
  readonly arm: boolean;
  readonly accelerator?: "nvidia" | "neuron";
}

/** A launch template of the user's own, at the version that a new group would run. */
export interface UsersTemplate {
  readonly id: string;
  readonly version: string;
  readonly ami?: string;
  readonly instanceType?: string;
  readonly hopLimit?: number;
  readonly securityGroupIds: readonly string[];
  /** What EKS would reject in it, as in "with a subnet". */
  readonly forbidden: readonly string[];
}

export const CUSTOM_AMI = "CUSTOM";
export const DEFAULT_FAMILY = "AmazonLinux2023";

export function familyOf(amiType: string): string | undefined {
  if (amiType.startsWith("AL2023_")) return "AmazonLinux2023";
  if (amiType.startsWith("AL2_")) return "AmazonLinux2";
  if (amiType.startsWith("BOTTLEROCKET_")) return amiType.endsWith("_FIPS") ? "BottlerocketFips" : "Bottlerocket";
  const [, edition, year] = /^WINDOWS_(CORE|FULL)_(\d+)/.exec(amiType) ?? [];
  return year && `WindowsServer${year}${edition === "CORE" ? "Core" : "Full"}Container`;
}

/** Undefined for a family that daytwo does not create groups of. */
export function amiTypeOf(family: string, { arm, accelerator }: Hardware): string | undefined {
  const cpu = arm ? "ARM_64" : "x86_64";
  const nvidia = accelerator === "nvidia" ? "_NVIDIA" : "";
  return {
    AmazonLinux2023: `AL2023_${cpu}_${accelerator?.toUpperCase() ?? "STANDARD"}`,
    AmazonLinux2: `AL2_${cpu}${accelerator && !arm ? "_GPU" : ""}`,
    Bottlerocket: `BOTTLEROCKET_${cpu}${nvidia}`,
    BottlerocketFips: `BOTTLEROCKET_${cpu}${nvidia}_FIPS`,
  }[family];
}

export function amiTypeInName(name: string, architecture: string): string | undefined {
  const [, year, edition = ""] = /^Windows_Server-(\d+)-English-(Core|Full)-EKS/.exec(name) ?? [];
  if (year) return `WINDOWS_${edition.toUpperCase()}_${year}_x86_64`;
  const accelerator = /-(nvidia|gpu)-/.test(name) ? "nvidia" : name.includes("-neuron-") ? "neuron" : undefined;
  return amiTypeOf(familyInName(name) ?? "", { arm: architecture === "arm64", accelerator });
}

/** The minor that a release is for. A Bottlerocket release, which carries its own version, does not tell. */
export function minorOfRelease(release: string | undefined, amiType: string): string | undefined {
  return amiType.startsWith("BOTTLEROCKET_") ? undefined : release?.match(/^1\.\d+/)?.[0];
}

/** Whether a release is spelt like those of an AMI type. */
export function isReleaseOf(release: string, amiType: string): boolean {
  if (amiType.startsWith("WINDOWS_")) return /^1\.\d+-\d{4}\.\d\d\.\d\d$/.test(release);
  return amiType.startsWith("AL2") === /^1\.\d+\.\d+-20\d{6}$/.test(release) && /^\d+\.\d+\.\d+-/.test(release);
}

/** The instance types that a new group will run: its own, its template's, or the default of the file's tool. */
export function instanceTypesOfNew(
  group: DesiredNodeGroup,
  format: Format,
  template: UsersTemplate | undefined,
): readonly string[] {
  const mixed = group.instancesDistribution?.instanceTypes;
  if (mixed?.length) return [...new Set(mixed)];
  if (template?.instanceType) return [template.instanceType];
  return group.instanceTypes ?? [format === "eksctl" ? "m5.large" : "m5.xlarge"];
}

export const architectureOf = (hardware: Pick<Hardware, "arm"> | undefined): "arm64" | "x86_64" =>
  hardware?.arm ? "arm64" : "x86_64";
