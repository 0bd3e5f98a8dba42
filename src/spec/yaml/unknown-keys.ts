import { distance } from "fastest-levenshtein";
import { slipIn } from "./slips.ts";

const bare = (text: string): string =>
  text
    .slice(0, 80)
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]/g, "");

/** Finds the candidate that a word is most like, and whether it is close enough to be a misspelling of it. */
export function nearestOf(candidates: readonly string[]): (word: string) => { name: string; close: boolean } {
  let spellings: string[] | undefined;
  return (word) => {
    spellings ??= candidates.map(bare);
    const written = bare(word);
    const edits = spellings.map((spelling) => distance(written, spelling));
    const fewest = Math.min(...edits);
    return { name: candidates[edits.indexOf(fewest)] ?? "", close: fewest <= Math.max(2, written.length / 4) };
  };
}

/** Keys that change a cluster. One of them in the wrong place is an indentation slip, whatever the format. */
const NEVER_STRAY = new Set(
  `addons ami amiFamily attachIDs blueprintConfig bottlerocket cloudCredentials clusterEndpoints configurationValues
  desiredCapacity desiredSize effect instancesDistribution instanceType instanceTypes keyARN labels launchTemplate
  managedNodeGroups maxSize maxUnavailable maxUnavailablePercentage minSize nodeGroups nodeRepairConfig privateAccess
  publicAccess publicAccessCIDRs releaseVersion secretsEncryption securityGroups spot tags taints updateConfig version
  vpc withOIDC`
    .toLowerCase()
    .split(/\s+/),
);

/** What is wrong with a key that a map does not have. Undefined if Rafay, which publishes no schema, may know it. */
export function faultOfKey(key: string, nearest: ReturnType<typeof nearestOf>, isRafay: boolean): string | undefined {
  const { name, close } = nearest(key);
  // A line of a script that has lost its indentation reads as a key, and may hold a secret.
  const isText = !close && /\S[ =]+\S/.test(key) && !/^(\/[/*]|[<{$])/.test(key);
  if (isText) return "this line is text where a key should be. Check its indentation, or remove it.";
  const slip = slipIn(key);
  if (slip) return slip;
  const unknown = `unknown key ${JSON.stringify(key.slice(0, 80))}.`;
  if (close) return `${unknown} Did you mean ${name}?`;
  if (isRafay && !NEVER_STRAY.has(key.toLowerCase())) return undefined;
  return `${unknown} Check its indentation, or remove it. The nearest known key here is ${name}.`;
}
