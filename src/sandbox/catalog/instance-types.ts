import type { Architecture } from "./amis.ts";
import { INSTANCE_SIZES } from "./instance-sizes.ts";

export interface InstanceType {
  readonly name: string;
  readonly architecture: Architecture;
  readonly vCpus: number;
  readonly memoryMiB: number;
  readonly interfaces: number;
  readonly addressesPerInterface: number;
  readonly gpu?: { readonly manufacturer: string; readonly name: string; readonly count: number };
  readonly neuron?: { readonly name: string; readonly count: number };
}

const sizeName = (size: string): string => (/^\d+$/.test(size) ? `${size === "1" ? "" : size}xlarge` : size);

export const REAL_INSTANCE_TYPES: ReadonlySet<string> = new Set(
  INSTANCE_SIZES.flatMap(([families, sizes]) =>
    families.split(" ").flatMap((family) => sizes.split(" ").map((size) => `${family}.${sizeName(size)}`)),
  ),
);

const GIB_PER_VCPU: Readonly<Record<string, number>> = { a: 2, c: 2, d: 8, gr: 8, i: 8, p: 8, r: 8, x: 16, z: 8 };
const SMALL_BURSTABLE_GIB: Readonly<Record<string, number>> = { nano: 0.5, micro: 1, small: 2, medium: 4 };
const SMALL_BURSTABLE_NETWORK: Readonly<Record<string, [number, number]>> = {
  nano: [2, 2],
  micro: [2, 2],
  small: [3, 4],
  medium: [3, 6],
  large: [3, 12],
};

/** By the start of the family's name. The first match wins. */
const GPUS: readonly (readonly [family: RegExp, manufacturer: string, name: string])[] = [
  [/^g2/, "NVIDIA", "K520"],
  [/^g3/, "NVIDIA", "M60"],
  [/^g4ad/, "AMD", "Radeon Pro V520"],
  [/^g4dn/, "NVIDIA", "T4"],
  [/^g5g/, "NVIDIA", "T4g"],
  [/^g5/, "NVIDIA", "A10G"],
  [/^g6e/, "NVIDIA", "L40S"],
  [/^gr?6/, "NVIDIA", "L4"],
  [/^g7/, "NVIDIA", "RTX PRO"],
  [/^p2/, "NVIDIA", "K80"],
  [/^p3/, "NVIDIA", "V100"],
  [/^p4/, "NVIDIA", "A100"],
  [/^p5e/, "NVIDIA", "H200"],
  [/^p5/, "NVIDIA", "H100"],
  [/^p6/, "NVIDIA", "B200"],
  [/^dl1/, "Habana", "Gaudi HL-205"],
];

function vCpusOf(family: string, size: string): number {
  if (size === "metal") {
    const siblings = [...REAL_INSTANCE_TYPES].filter((type) => type.startsWith(`${family}.`) && type.endsWith("large"));
    return Math.max(4, ...siblings.map((type) => vCpusOf(family, type.slice(family.length + 1))));
  }
  const multiple = /(\d*)xl/.exec(size)?.[1];
  if (multiple !== undefined) return 4 * Number(multiple || 1);
  if (family === "t2") return size === "medium" || size === "large" ? 2 : 1;
  return size === "large" || /^t\d/.test(family) ? 2 : 1;
}

function acceleratorCount(series: string, vCpus: number): number {
  if (series === "g") return vCpus >= 192 ? 8 : vCpus % 48 === 0 ? 4 : 1;
  if (vCpus <= 16 || (series !== "p" && vCpus <= 32)) return 1;
  return series === "p" || series === "dl" ? Math.min(8, vCpus / 8) : 16;
}

function networkOf(series: string, size: string, vCpus: number): [interfaces: number, addresses: number] {
  const burstable = series === "t" ? SMALL_BURSTABLE_NETWORK[size] : undefined;
  if (burstable) return burstable;
  if (vCpus <= 2) return vCpus === 1 ? [2, 4] : [3, 10];
  if (vCpus <= 8) return [4, 15];
  return vCpus < 64 ? [8, 30] : [15, 50];
}

const known = new Map<string, InstanceType>();

export function instanceType(name: string): InstanceType {
  const type = known.get(name) ?? fromName(name);
  known.set(name, type);
  return type;
}

/** Works out a type from its name. Memory, interfaces and accelerator counts follow the series, so some are only near. */
function fromName(name: string): InstanceType {
  const [family = "", size = ""] = name.split(".");
  const series = family.replace(/\d.*/, "");
  const vCpus = vCpusOf(family, size);
  const gib = (series === "t" ? SMALL_BURSTABLE_GIB[size] : undefined) ?? vCpus * (GIB_PER_VCPU[series] ?? 4);
  const count = acceleratorCount(series, vCpus);
  const gpu = GPUS.find(([pattern]) => pattern.test(family));
  const chip = { inf: "Inferentia", trn: "Trainium" }[series];
  const [interfaces, addressesPerInterface] = networkOf(series, size, vCpus);
  return {
    name,
    architecture: /^a1$|^[a-z]+\d+g|-gb\d/.test(family) ? "arm64" : "x86_64",
    vCpus,
    memoryMiB: gib * 1024,
    interfaces,
    addressesPerInterface,
    gpu: gpu && { manufacturer: gpu[1], name: gpu[2], count },
    neuron: chip === undefined ? undefined : { name: family.includes("2") ? `${chip}2` : chip, count },
  };
}
