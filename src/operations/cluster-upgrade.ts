import { UpdateClusterVersionCommand } from "@aws-sdk/client-eks";
import { z } from "zod";
import { given } from "../aws/errors.ts";
import { newest } from "../model/catalog.ts";
import { placeOf } from "../model/place.ts";
import { UPGRADED_TO_TAG } from "../model/records.ts";
import { hasTrouble } from "../model/trouble.ts";
import { minorOf, pinned } from "../model/versions.ts";
import { offersOf } from "./addons/versions.ts";
import { record } from "./cluster/records.ts";
import { alreadyUpdating, describeCluster } from "./cluster/state.ts";
import { storedReleases } from "./cluster/stored-releases.ts";
import { type GateMemo, insightFindings, insightGate, insightSummary } from "./cluster/upgrade-insights.ts";
import { adoptionSchema, underWay } from "./framework/adoption.ts";
import { eksUpdate } from "./framework/eks-update.ts";
import { type Draft, finding, operation, refuse, type Situation, step } from "./framework/operation.ts";
import { probing } from "./framework/reaping.ts";
import { failed, type Reach, succeeded } from "./framework/task.ts";

const input = adoptionSchema.extend({
  from: z.string(),
  to: z.string(),
  /** Whether add-ons have to follow. */
  strands: z.boolean().optional(),
});

/** Moves the control plane on by one minor a step. The node groups and add-ons keep up through their own operations. */
export const clusterUpgrade = operation({
  id: "cluster.upgrade",
  input,

  *diff(situation) {
    const { desired, live, catalog, path, finalVersion } = situation;
    const place = placeOf(desired, "metadata.version");
    const wanted = pinned(desired.version);
    if (wanted && minorOf(wanted) < minorOf(live.version)) {
      const rollback =
        "EKS's own rollback (`aws eks update-cluster-version` with the previous minor) undoes one minor, for seven days after an upgrade, once nodes and add-ons have gone back";
      yield refuse(
        place,
        `The cluster runs ${live.version}, and daytwo does not go back. Write that version. ${rollback}.`,
      );
    } else if (wanted && wanted !== finalVersion) {
      yield refuse(
        place,
        `EKS does not offer ${wanted} here. Its newest version is ${newest(catalog.clusterVersions)}.`,
      );
    }

    const hops = path.slice(1);
    if (hops.length === 0) return;
    const begun = live.upgrade?.params.Version === hops[0] ? live.upgrade : undefined;
    // No finding can stop a hop that has begun.
    const ahead = hops.slice(begun ? 1 : 0);
    if (ahead.length > 0) {
      const insights = begun ? catalog.insights.filter((each) => each.kubernetesVersion) : catalog.insights;
      yield* insightFindings(insights, ahead).map(finding);
      yield* storedReleases(situation);
    }
    for (const [index, to] of hops.entries()) {
      const from = path[index] ?? live.version;
      const draft: Draft<z.infer<typeof input>> = {
        target: live.identity.name,
        changes: [{ field: "version", from, to }],
        input: { from, to, strands: strandsAddons(situation, to) },
        stage: from,
        endsStage: true,
        nodes: { kind: "upgrade-control-plane" },
        irreversible: true,
        stack: live.stack,
        notes:
          index > 0
            ? [`EKS's upgrade insights for ${to} are checked once the cluster runs ${from}.`]
            : [insightSummary(catalog.insights, to)],
      };
      yield step(begun && index === 0 ? underWay({ ...draft, nodes: undefined, notes: [] }, begun) : draft);
    }
  },

  task: eksUpdate<z.infer<typeof input>, GateMemo>({
    type: "VersionUpdate",
    of: "cluster",
    adoption: {
      planned: ({ adopts }) => adopts,
      shareOf: ({ input }, { params }) => (params.Version === input.to ? "all" : "none"),
    },

    async look(context) {
      const { aws, target: name, input } = context;
      const cluster = await describeCluster(context);
      const version = given(cluster.version, "the cluster's version");
      if (cluster.status === "UPDATING") return alreadyUpdating;
      if (minorOf(version) >= minorOf(input.to)) return succeeded;
      if (version !== input.from) {
        return failed(`The cluster runs ${version}, not ${input.from} as planned. Plan again.`);
      }

      const gate = await insightGate(context, input.to);
      if ("status" in gate) return gate;
      const request = { name, version: input.to, force: gate.waived || undefined };
      return {
        async send(clientRequestToken) {
          if (input.strands && cluster.tags?.[UPGRADED_TO_TAG] !== input.to) await markHop(context, input.to);
          return aws.eks.send(new UpdateClusterVersionCommand({ ...request, clientRequestToken }));
        },
      };
    },
  }),

  reap: probing(async (context) => `The control plane runs ${(await describeCluster(context)).version}.`),
});

const strandsAddons = ({ live, catalog }: Situation, minor: string): boolean =>
  live.addons.some(({ name, version }) => !offersOf(catalog, name, minor).some((offer) => offer.version === version));

/** The tag matters only if the taskset ends early, so no room for it, or no right to it, is no reason to stop. */
async function markHop(reach: Reach, minor: string): Promise<void> {
  await record(reach, { [UPGRADED_TO_TAG]: minor }).catch((error: unknown) => {
    if (!hasTrouble(error, "denied", "rejected")) throw error;
  });
}
