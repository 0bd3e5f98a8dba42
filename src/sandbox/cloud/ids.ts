import { createHash } from "node:crypto";

// An id is a hash of what it names, so that it is the same on every run.

export const hexId = (length: number, ...names: readonly unknown[]): string =>
  createHash("sha256").update(JSON.stringify(names)).digest("hex").slice(0, length);

export const uuid = (...names: readonly unknown[]): string =>
  hexId(32, ...names).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
