import type { CompanionReader } from "./companions.ts";

/** One reader for each family of definitions. */
export const COMPANION_READERS: readonly CompanionReader[] = [];
