import { blueprintReader } from "./blueprint/reader.ts";
import type { CompanionReader } from "./companions.ts";
import { credentialsReader } from "./credentials.ts";

/** One reader for each family of definitions. */
export const COMPANION_READERS: readonly CompanionReader[] = [blueprintReader, credentialsReader];
