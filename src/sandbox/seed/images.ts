import type { DesiredNodeGroup } from "../../model/desired.ts";
import { FIRST_AL2023_MINOR, isStockAmiType, type StockAmi, type StockAmiType, stockAmi } from "../catalog/amis.ts";
import { type InstanceType, instanceType } from "../catalog/instance-types.ts";
import { parseMinor, versionOf } from "../catalog/kubernetes-versions.ts";
import type { Seed } from "./seed.ts";

export interface SeededImage {
  /** The image of AWS's that the group runs or, with a custom one, that it takes after. */
  readonly stock: StockAmi;
  readonly customId?: string;
}

export const namesCustomAmi = ({ ami }: DesiredNodeGroup): boolean => ami !== undefined && ami !== "auto";

function amiTypeFor(family: string, { architecture, gpu, neuron }: InstanceType): StockAmiType {
  const arm = architecture === "arm64";
  const nvidia = gpu?.manufacturer === "NVIDIA";
  const cpu = arm ? "ARM_64" : "x86_64";
  if (family.startsWith("windows")) {
    const type = `WINDOWS_${family.includes("full") ? "FULL" : "CORE"}_${/\d{4}/.exec(family)?.[0]}_x86_64`;
    return isStockAmiType(type) ? type : "WINDOWS_CORE_2019_x86_64";
  }
  if (family.startsWith("bottlerocket")) {
    return `BOTTLEROCKET_${cpu}${nvidia ? "_NVIDIA" : ""}${family.endsWith("fips") ? "_FIPS" : ""}`;
  }
  if (family === "amazonlinux2") return !arm && (nvidia || neuron) ? "AL2_x86_64_GPU" : `AL2_${cpu}`;
  return neuron ? "AL2023_x86_64_NEURON" : `AL2023_${cpu}_${nvidia ? "NVIDIA" : "STANDARD"}`;
}

export function seedImage(seed: Seed, group: DesiredNodeGroup, clusterMinor: number, type: string): SeededImage {
  const { region } = seed;
  const release = group.releaseVersion === "latest" ? undefined : group.releaseVersion;
  const releaseMinor = parseMinor(/^(1\.\d+)(\.\d+-20\d{6}|-20\d\d\.\d\d\.\d\d)$/.exec(release ?? "")?.[1]);
  const isBottlerocket = group.amiFamily?.toLowerCase().startsWith("bottlerocket");
  const minor = parseMinor(group.version) ?? (isBottlerocket ? undefined : releaseMinor) ?? clusterMinor;
  const family = group.amiFamily?.toLowerCase() ?? (minor < FIRST_AL2023_MINOR ? "amazonlinux2" : "amazonlinux2023");
  const stock = stockAmi(amiTypeFor(family, instanceType(type)), minor, release);
  const { architecture } = stock;

  if (group.ami && namesCustomAmi(group)) {
    const { ami: id } = group;
    const windows = stock.family === "Windows";
    if (!region.images.has(id)) {
      region.images.set(id, { id, name: "custom-node", architecture, owner: "self", windows });
    }
    return { stock, customId: id };
  }
  // EKS has no AMI type for Ubuntu, so the tools look up Canonical's image and pass it as a custom one.
  if (family.startsWith("ubuntu")) {
    const name = `ubuntu-eks/k8s_${versionOf(minor)}/images/hvm-ssd/${family}-${architecture}-server`;
    const id = region.id("ami", name);
    region.images.set(id, { id, name, architecture, owner: "amazon", windows: false });
    return { stock, customId: id };
  }
  return { stock };
}
