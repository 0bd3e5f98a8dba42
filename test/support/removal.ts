import { CloudFormation } from "@aws-sdk/client-cloudformation";
import { observeCatalog } from "../../src/observe/catalog.ts";
import { observeCluster } from "../../src/observe/cluster.ts";
import { removalOf, removalSchema } from "../../src/operations/remove-group/decision.ts";
import { removeGroup } from "../../src/operations/remove-group/remove.ts";
import { desiredOf, UPDATE_MS, worldOf } from "./world.ts";

export class Death extends Error {}

/** A world in which the AWS half of a deletion is planned and run by itself, with no drain. */
export async function removalWorldOf(document, options = {}) {
  const world = await worldOf(document, options);
  const { aws, ...found } = await world.context.reach({ name: "prod" });
  const cloudFormation = new CloudFormation({ endpoint: world.endpoint, region: aws.region });
  const exists = (call) =>
    call.then(Boolean, (error) =>
      /not (exist|be found)|No node group/i.test(error.message) ? false : Promise.reject(error),
    );

  return {
    ...world,
    cloudFormation,
    /** What is left of a group, as it was described before. */
    async leftOf({ nodegroupName, nodeRole, launchTemplate }) {
      const left = {
        group: await exists(world.group(nodegroupName)),
        stack: await exists(cloudFormation.describeStacks({ StackName: `eksctl-prod-nodegroup-${nodegroupName}` })),
        role: await exists(world.iam.getRole({ RoleName: nodeRole.split("/").at(-1) })),
        template: await exists(world.ec2.describeLaunchTemplates({ LaunchTemplateIds: [launchTemplate.id] })),
      };
      return Object.keys(left).filter((part) => left[part]);
    },

    /** Plans to delete a group that the file leaves out. */
    async removalOf(name, file) {
      const [desired, live, options] = [desiredOf(file), await observeCluster(aws, found), { prune: true }];
      const situation = { desired, live, options, catalog: await observeCatalog(aws, desired, live, options) };
      const outcomes = removalOf(
        live.nodeGroups.find((group) => group.name === name),
        situation,
      );
      const findings = [];
      let next = outcomes.next();
      for (; !next.done; next = outcomes.next()) findings.push(next.value.finding);
      const removal = removalSchema.parse(JSON.parse(JSON.stringify(next.value.removal)));
      const task = {
        memo: { foreign: "kept" },
        remembered: 0,
        /** `dies` is asked at each `remember`, which precedes or follows a changing call, with their count. */
        move: (dies = () => false) =>
          removeGroup(
            {
              aws,
              kube: { now: world.clock.now },
              cluster: found.identity,
              target: name,
              memo: task.memo,
              now: world.clock.now(),
              async remember(memo) {
                if (dies(++task.remembered)) throw new Death();
                task.memo = JSON.parse(JSON.stringify(memo));
              },
            },
            removal,
          ),
        async run(dies) {
          for (let moves = 0; moves < 20; moves++) {
            const move = await task
              .move(dies)
              .catch((error) => (error instanceof Death ? undefined : Promise.reject(error)));
            if (move && move.status !== "running") return move;
            if (move) world.pass(5 * UPDATE_MS);
          }
          throw new Error("The removal does not end");
        },
      };
      return Object.assign(task, { findings, notes: next.value.notes.join("\n") });
    },
  };
}
