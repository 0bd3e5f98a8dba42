// EC2 limits the vCPUs that an account runs in a region, by class of instance and by how they are bought.

export interface VcpuQuota {
  readonly code: string;
  /** Such as `On-Demand Standard`. */
  readonly name: string;
}

/** Each class, with the letters that its types' names start with. */
const CLASSES: readonly (readonly [name: string, series: string, onDemand: string, spot?: string])[] = [
  ["Standard", "a c d h i im is m r t z", "L-1216C47A", "L-34B43A08"],
  ["G and VT", "g gr vt", "L-DB2E81BA", "L-3819A6DF"],
  ["P", "p", "L-417A185B", "L-7212CCBC"],
  ["Inf", "inf", "L-1945791B", "L-B5D1601B"],
  ["Trn", "trn", "L-2C3B7624", "L-6B0D517C"],
  ["DL", "dl", "L-6E869C2A", "L-85EED4F7"],
  ["X", "x", "L-7295265B", "L-E3A00192"],
  ["F", "f", "L-74FC7D96", "L-88CF9481"],
  ["HPC", "hpc", "L-F7808C92"],
  ["High Memory", "u", "L-43DA4232"],
];

/** Undefined for a type of a class that is not known here. */
export function quotaOf(type: string, spot: boolean): VcpuQuota | undefined {
  const series = type.replace(/[^a-z].*/, "");
  const [name, , onDemandCode, spotCode] = CLASSES.find(([, all]) => all.split(" ").includes(series)) ?? [];
  const code = spot ? spotCode : onDemandCode;
  return code ? { code, name: `${spot ? "Spot" : "On-Demand"} ${name}` } : undefined;
}
