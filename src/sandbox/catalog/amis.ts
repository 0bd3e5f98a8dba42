import type { AMITypes } from "@aws-sdk/client-eks";
import { KNOWN_MINORS, newestPatch } from "./kubernetes-versions.ts";

export type Architecture = "x86_64" | "arm64";
export type AmiFamily = "AL2" | "AL2023" | "Bottlerocket" | "Windows";
export type StockAmiType = Exclude<AMITypes, "CUSTOM">;

/** One of the images that AWS builds for EKS. */
export interface StockAmi {
  readonly type: StockAmiType;
  readonly family: AmiFamily;
  readonly architecture: Architecture;
  readonly minor: number;
  readonly release: string;
  readonly imageName: string;
  /** The SSM path under which the newest image of this type and minor is published. */
  readonly parameterPath: string;
}

export const FIRST_AL2023_MINOR = 23;
export const LAST_AL2_MINOR = 32;

/** Its releases hold no date, so they are put at even steps before the newest. */
const BOTTLEROCKET = { newestMinor: 62, newestAt: Date.UTC(2026, 5, 18), daysApart: 18 };
const DAY_MS = 86_400_000;

/** Each type's family, and the words that tell it from its siblings in names and paths. */
const TYPES = {
  AL2_x86_64: ["AL2", ""],
  AL2_x86_64_GPU: ["AL2", "-gpu"],
  AL2_ARM_64: ["AL2", "-arm64"],
  AL2023_x86_64_STANDARD: ["AL2023", "standard"],
  AL2023_x86_64_NVIDIA: ["AL2023", "nvidia"],
  AL2023_x86_64_NEURON: ["AL2023", "neuron"],
  AL2023_ARM_64_STANDARD: ["AL2023", "standard"],
  AL2023_ARM_64_NVIDIA: ["AL2023", "nvidia"],
  BOTTLEROCKET_x86_64: ["Bottlerocket", ""],
  BOTTLEROCKET_x86_64_FIPS: ["Bottlerocket", "-fips"],
  BOTTLEROCKET_x86_64_NVIDIA: ["Bottlerocket", "-nvidia"],
  BOTTLEROCKET_x86_64_NVIDIA_FIPS: ["Bottlerocket", "-nvidia-fips"],
  BOTTLEROCKET_ARM_64: ["Bottlerocket", ""],
  BOTTLEROCKET_ARM_64_FIPS: ["Bottlerocket", "-fips"],
  BOTTLEROCKET_ARM_64_NVIDIA: ["Bottlerocket", "-nvidia"],
  BOTTLEROCKET_ARM_64_NVIDIA_FIPS: ["Bottlerocket", "-nvidia-fips"],
  WINDOWS_CORE_2019_x86_64: ["Windows", "2019-English-Core"],
  WINDOWS_FULL_2019_x86_64: ["Windows", "2019-English-Full"],
  WINDOWS_CORE_2022_x86_64: ["Windows", "2022-English-Core"],
  WINDOWS_FULL_2022_x86_64: ["Windows", "2022-English-Full"],
  WINDOWS_CORE_2025_x86_64: ["Windows", "2025-English-Core"],
  WINDOWS_FULL_2025_x86_64: ["Windows", "2025-English-Full"],
} satisfies Record<StockAmiType, [AmiFamily, string]>;

export const isStockAmiType = (type: string): type is StockAmiType => Object.hasOwn(TYPES, type);

export const STOCK_AMI_TYPES = Object.keys(TYPES).filter(isStockAmiType);

export function isPublished({ family, minor }: StockAmi): boolean {
  if (family === "AL2") return minor <= LAST_AL2_MINOR;
  return family !== "AL2023" || minor >= FIRST_AL2023_MINOR;
}

function newestRelease(family: AmiFamily, minor: number): string {
  if (family === "Bottlerocket") return `1.${BOTTLEROCKET.newestMinor}.0-49f1c7d2`;
  if (family === "Windows") return `1.${minor}-2026.06.16`;
  return `1.${minor}.${newestPatch(minor)}-${family === "AL2" ? "20251126" : "20260618"}`;
}

/** With no release, the newest. */
export function stockAmi(type: StockAmiType, minor: number, wanted?: string): StockAmi {
  const [family, variant] = TYPES[type];
  const architecture: Architecture = type.includes("ARM_64") ? "arm64" : "x86_64";
  const release = wanted ?? newestRelease(family, minor);
  const version = `1.${minor}`;
  const date = release.split("-").at(-1);
  const amazonLinux = `/aws/service/eks/optimized-ami/${version}/amazon-linux`;
  const machine = architecture === "arm64" ? "aarch64" : "x86_64";
  const names = {
    AL2: {
      imageName: `amazon-eks${variant}-node-${version}-v${date}`,
      parameterPath: `${amazonLinux}-2${variant}/recommended`,
    },
    AL2023: {
      imageName: `amazon-eks-node-al2023-${architecture}-${variant}-${version}-v${date}`,
      parameterPath: `${amazonLinux}-2023/${architecture}/${variant}/recommended`,
    },
    Bottlerocket: {
      imageName: `bottlerocket-aws-k8s-${version}${variant}-${machine}-v${release}`,
      parameterPath: `/aws/service/bottlerocket/aws-k8s-${version}${variant}/${architecture}/latest`,
    },
    Windows: {
      imageName: `Windows_Server-${variant}-EKS_Optimized-${version}-${date}`,
      parameterPath: `/aws/service/ami-windows-latest/Windows_Server-${variant}-EKS_Optimized-${version}`,
    },
  };
  return { type, family, architecture, minor, release, ...names[family] };
}

/** Undefined if the release is malformed. */
export function builtAt({ family, release }: StockAmi): Date | undefined {
  if (family !== "Bottlerocket") {
    const [, year, month, day] = /-(\d{4})\.?(\d\d)\.?(\d\d)$/.exec(release) ?? [];
    return year ? new Date(Date.UTC(Number(year), Number(month) - 1, Number(day))) : undefined;
  }
  const [, minor, patch] = /^1\.(\d{1,3})\.(\d{1,3})-/.exec(release) ?? [];
  const days = (Number(minor) - BOTTLEROCKET.newestMinor) * BOTTLEROCKET.daysApart + Number(patch);
  return minor ? new Date(BOTTLEROCKET.newestAt + days * DAY_MS) : undefined;
}

/** By parameter path. */
export const NEWEST_AMIS: ReadonlyMap<string, StockAmi> = new Map(
  KNOWN_MINORS.flatMap((minor) => STOCK_AMI_TYPES.map((type) => stockAmi(type, minor)))
    .filter(isPublished)
    .map((ami) => [ami.parameterPath, ami]),
);

/** The parts of a release that only ever grow. Undefined if it is malformed, or of another minor. */
function growingParts({ family, minor, release }: StockAmi): number[] | undefined {
  if (family === "Bottlerocket") {
    const match = /^(\d+)\.(\d+)\.(\d+)-[0-9a-f]{8}$/.exec(release);
    return match ? [match.slice(1).reduce((sum, part) => sum * 1000 + Number(part), 0)] : undefined;
  }
  const form = family === "Windows" ? `-(\\d{4}\\.\\d\\d\\.\\d\\d)` : `\\.(\\d+)-(\\d{8})`;
  const match = new RegExp(`^1\\.${minor}${form}$`).exec(release);
  return match?.slice(1).map((part) => Number(part.replaceAll(".", "")));
}

/** Compares two images of one type and minor. */
export function isOlder(ami: StockAmi, other: StockAmi): boolean {
  const otherParts = growingParts(other) ?? [];
  return (growingParts(ami) ?? []).some((part, index) => part < (otherParts[index] ?? 0));
}

/** The sandbox keeps no list of past releases: any that is well formed and not beyond the newest exists. */
export const releaseExists = (ami: StockAmi): boolean =>
  growingParts(ami) !== undefined && !isOlder(stockAmi(ami.type, ami.minor), ami);
