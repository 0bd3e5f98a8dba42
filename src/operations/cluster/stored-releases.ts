import { isUnread } from "../../model/evidence.ts";
import { isRemovedIn, removesApis } from "../../model/removed-apis.ts";
import { some } from "../../model/words.ts";
import { ask, finding, note, type Outcome, type Situation } from "../framework/operation.ts";

/** Helm cannot upgrade a release whose stored manifest has a kind that the cluster no longer serves. */
export function* storedReleases({ path, evidence: { helmReleases = [] } }: Situation): Generator<Outcome> {
  const hops = path.slice(1);
  if (!hops.some(removesApis)) {
    return yield note(
      `daytwo knows of no API that is removed in ${hops.join(" or ")}, so stored Helm releases were not checked.`,
    );
  }
  yield ask({ helmReleases: true });
  if (isUnread(helmReleases))
    return yield notChecked([], `Stored Helm releases were not checked for removed APIs. ${helmReleases.unread}`);

  for (const { name, objects } of helmReleases) {
    if (isUnread(objects)) {
      yield notChecked([name], `The Helm release ${name} was not checked for removed APIs. ${objects.unread}`);
      continue;
    }
    const removed = hops.flatMap((hop) =>
      objects
        .filter((object) => isRemovedIn(hop, object))
        .map(({ apiVersion, kind }) => `${kind} of ${apiVersion} (gone in ${hop})`),
    );
    if (removed.length === 0) continue;
    yield finding({
      code: "helm-release-removed-api",
      severity: "risk",
      objects: [name],
      message: `The Helm release ${name} holds ${some(new Set(removed))}, so Helm could not upgrade it afterwards.`,
      fix: "First upgrade it to a chart that uses the newer API, or mend the stored release with Helm's mapkubeapis plugin.",
    });
  }
}

const notChecked = (objects: string[], message: string): Outcome =>
  finding({
    code: "helm-releases-not-checked",
    severity: "unknown",
    objects,
    message,
    fix: "Plan as an identity that may list Secrets, or look through `helm get manifest` yourself.",
  });
