export interface VcpuQuota {
  readonly code: string;
  readonly name: string;
  readonly spot: boolean;
  /** Matches the instance types that count against it. */
  readonly types: RegExp;
}

const CLASSES: readonly (readonly [name: string, types: RegExp, onDemand: string, spot?: string])[] = [
  ["Standard (A, C, D, H, I, M, R, T, Z)", /^([acdhimrtz]|im|is)\d/, "L-1216C47A", "L-34B43A08"],
  ["DL", /^dl/, "L-6E869C2A", "L-85EED4F7"],
  ["F", /^f/, "L-74FC7D96", "L-88CF9481"],
  ["G and VT", /^(g|vt)/, "L-DB2E81BA", "L-3819A6DF"],
  ["High Memory", /^u/, "L-43DA4232"],
  ["HPC", /^hpc/, "L-F7808C92"],
  ["Inf", /^inf/, "L-1945791B", "L-B5D1601B"],
  ["P", /^p/, "L-417A185B", "L-7212CCBC"],
  ["Trn", /^trn/, "L-2C3B7624", "L-6B0D517C"],
  ["X", /^x/, "L-7295265B", "L-E3A00192"],
];

export const VCPU_QUOTAS: readonly VcpuQuota[] = CLASSES.flatMap(([name, types, onDemand, spot]) => [
  { code: onDemand, name: `Running On-Demand ${name} instances`, spot: false, types },
  ...(spot ? [{ code: spot, name: `All ${name} Spot Instance Requests`, spot: true, types }] : []),
]);
