import { Argument, Command, Option } from "commander";
import { addAccessCommands } from "./grammar/access.ts";
import { addFleetCommands } from "./grammar/fleet.ts";
import { addGlobalFlags } from "./grammar/globals.ts";
import { addNodeGroupCommands } from "./grammar/nodegroup.ts";
import {
  accept,
  clusterName,
  expiry,
  lazily,
  repeated,
  sourceAddress,
  timeout,
  wholeNumber,
  withDrainFlags,
} from "./grammar/parts.ts";
import { addServeCommand } from "./grammar/server.ts";
import { addSyncCommands } from "./grammar/sync.ts";
import { addTolerationsCommand } from "./grammar/tolerations.ts";
import { addVirtualNodeCommands } from "./grammar/virtual-node.ts";
import { KUBECTL_COMMAND } from "./kubectl-command.ts";

// Only the command line's grammar. Each command's code is loaded when it runs, which keeps `--help` quick.

export const program: Command = addGlobalFlags(new Command("daytwo"))
  .description("Plan and apply changes to running Amazon EKS clusters, from an eksctl or Rafay cluster file.")
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError("Add --help to see the usage.")
  .exitOverride()
  .addHelpText(
    "after",
    "\nExit codes: 0 done, 1 failed, incomplete or bad input, 2 changes pending (--detailed-exitcode), 3 refused or stopped by the forecast.",
  );

const withFiles = (command: Command, what: string): Command =>
  command
    .argument("[file...]", `${what}; - is standard input`)
    .option("-f, --file <file>", "the same, as a flag", repeated);

const withPlanFlags = (command: Command): Command =>
  withDrainFlags(command)
    .option("--upgrade-node-groups", "bring groups with no version of their own to the cluster's")
    .option("--upgrade-latest", "let `latest` and `auto` move what exists already")
    .option("--parallel <n>", "how many node groups may be disturbed at once (default: 1)", wholeNumber(1, 100))
    .option("--prune", "drain and delete the node groups that the file leaves out")
    .addOption(sourceAddress())
    .option("--allow-replace", "make a managed group anew, by way of a bridge, for what EKS cannot change in place");

withFiles(program.command("check"), "cluster files")
  .description("find every problem in cluster files, offline")
  .action(lazily(async () => (await import("./commands/check.ts")).checkCommand));

program
  .command("import")
  .description("print a cluster file for a running cluster")
  .argument("<cluster>", "its name", clusterName)
  .addOption(new Option("--format <format>", "the file's format").choices(["eksctl", "rafay"]).default("eksctl"))
  .action(lazily(async () => (await import("./commands/import.ts")).importCommand));

withPlanFlags(withFiles(program.command("plan"), "the cluster file"))
  .description("show what it would take to make the cluster match its file; changes nothing")
  .addOption(accept())
  .option("--out <plan>", "save the plan, for `daytwo apply`")
  .option("--detailed-exitcode", "exit with 2 if there are steps")
  .action(lazily(async () => (await import("./commands/plan.ts")).planCommand));

withPlanFlags(withFiles(program.command("apply"), "the cluster file, a saved plan, or the id of a server's plan"))
  .description("make the cluster match its file, as a taskset that survives a crash")
  .addOption(accept())
  .option("-y, --yes", "do not ask first; needed without a terminal")
  .option("--no-wait", "return once a server has the taskset or, if no step waits for another, AWS has every step")
  .addOption(expiry())
  .action(lazily(async () => (await import("./commands/apply.ts")).applyCommand));

addNodeGroupCommands(program);
addFleetCommands(program);

program
  .command("forecast")
  .description("say what a change to a node group would do to every pod; changes nothing")
  .addArgument(new Argument("<change>", "what would be done").choices(["roll", "delete", "scale", "replace"]))
  .option("--cluster <name>", "an EKS cluster")
  .option("--snapshot <file>", "or a file from `daytwo snapshot` or kubectl; - is standard input")
  .option("--kubeconfig <file>", "or any cluster, by this kubeconfig")
  .option("--context <name>", "or by this context")
  .option("--node-group <name>", "the group that would change")
  .option("-l, --selector <selector>", "or the nodes with these labels, as in pool=web")
  .option("--desired <n>", "for scale: the new number of nodes", wholeNumber(0, 5000))
  .addOption(
    new Option("--update-strategy <strategy>", "for roll: in place of the group's own").choices(["default", "minimal"]),
  )
  .option("--max-unavailable <n>", "for roll: in place of the group's own", wholeNumber(1, 100))
  .option("--force-eviction", "as if a pod whose budget does not let it go were deleted")
  .option(
    "--orders <n>",
    "how many drain orders to play (default: 2 to 64, by the cluster's size)",
    wholeNumber(1, 1000),
  )
  .option("--show-pods", "list every pod with its fate")
  .addOption(accept())
  .addHelpText(
    "after",
    `\nTo take a snapshot of any cluster with kubectl alone:\n  ${KUBECTL_COMMAND} > snapshot.json\nThat file holds environment values, which one from \`daytwo snapshot\` does not.`,
  )
  .action(lazily(async () => (await import("./commands/forecast.ts")).forecastCommand));

program
  .command("snapshot")
  .description("save what a forecast needs to know of a cluster, without secrets; changes nothing")
  .option("--cluster <name>", "an EKS cluster, with what AWS says of its node groups")
  .option("--kubeconfig <file>", "or any cluster, by this kubeconfig")
  .option("--context <name>", "or by this context (default with --kubeconfig: its current one)")
  .option("--out <file>", "where to save it (default: standard output)")
  .action(lazily(async () => (await import("./commands/snapshot.ts")).snapshotCommand));

program
  .command("iam-policy")
  .description("print the IAM policy that daytwo needs")
  .option("--read-only", "only what the commands that change nothing need")
  .action(lazily(async () => (await import("./commands/iam-policy.ts")).iamPolicyCommand));

const taskset = program.command("taskset").description("list, follow, resume, retry, cancel or reap applies");
const tasksets = (): Promise<typeof import("./commands/taskset.ts")> => import("./commands/taskset.ts");
const onTaskset = (name: string, description: string): Command =>
  taskset.command(name).description(description).argument("[id]", "the taskset (default: the newest)");
taskset
  .command("list")
  .description("list tasksets, newest first")
  .action(lazily(async () => (await tasksets()).listCommand));
onTaskset("show", "show a taskset and its tasks").action(lazily(async () => (await tasksets()).showCommand));
onTaskset("watch", "follow a taskset until it ends").action(lazily(async () => (await tasksets()).watchCommand));
onTaskset("resume", "go on with a taskset that was interrupted or is paused")
  .addOption(accept())
  .addOption(expiry())
  .action(lazily(async () => (await tasksets()).resumeCommand));
onTaskset("retry", "plan a taskset's files again, and apply what is left")
  .addOption(accept())
  .option("-y, --yes", "do not ask, even if the plan goes beyond what the taskset had left")
  .addOption(expiry())
  .action(lazily(async () => (await import("./commands/retry.ts")).retryCommand));
onTaskset("cancel", "start nothing more and free the cluster; what AWS has begun goes on")
  .addOption(expiry())
  .action(lazily(async () => (await tasksets()).cancelCommand));
taskset
  .command("reap")
  .description("end the tasksets that have stalled, tidy up after them and free their clusters")
  .addOption(expiry())
  .action(lazily(async () => (await tasksets()).reapCommand));

program
  .command("history")
  .description("show who changed what and when, with waivers, and forecasts against outcomes")
  .option("--cluster <name>", "only this cluster's")
  .option("--since <duration>", "only tasksets that were active in the last 12h, 30d or the like", timeout)
  .action(lazily(async () => (await import("./commands/history.ts")).historyCommand));

addServeCommand(program);
addAccessCommands(program);
addSyncCommands(program);
addVirtualNodeCommands(program);
addTolerationsCommand(program);

program
  .command("completion")
  .description("print a completion script, as in: source <(daytwo completion bash)")
  .addArgument(new Argument("<shell>", "the shell that it is for").choices(["bash", "zsh", "fish", "powershell"]))
  .action(async (shell: string) => (await import("./commands/completion.ts")).printScript(program, shell));
program
  .command("complete", { hidden: true })
  .argument("[word...]")
  .action(async (words: string[]) => (await import("./commands/completion.ts")).complete(program, words));

const DAY_MS = 86_400_000;
program
  .command("sandbox")
  .description("run a local stand-in for AWS and Kubernetes, to try and rehearse changes on")
  .argument("[command...]", "after --, a command to run against it; without one, it serves until Ctrl-C")
  .option("--from <file>", "start with the clusters of this file; repeatable", repeated)
  .option("--workloads <file>", "run these Kubernetes manifests in every cluster; repeatable", repeated)
  .option("--kubernetes <kind>", "memory (default), real, or real:CLUSTER for only some; real needs etcd and kube-*")
  .option("--latency <ms>", "delay each reply, and use AWS's page sizes", wholeNumber(0, DAY_MS))
  .option("--rate-limit <n>", "throttle each service in each region above n calls a second", wholeNumber(1, 1_000_000))
  .option("--update-time <ms>", "how long an update takes (default: 1000)", wholeNumber(0, DAY_MS))
  .option("--port <n>", "the port on 127.0.0.1 (default: any free one)", wholeNumber(0, 65_535))
  .option("--log <file>", "append a JSON line for each request")
  .option("--fault <kind:action[:times]>", "make calls go wrong, as in throttle:DescribeUpdate:3; repeatable", repeated)
  .option(
    "--insight <status:version:name>",
    'add an upgrade insight, as in "ERROR:1.33:Removed APIs"; repeatable',
    repeated,
  )
  .option("--vcpu-quota <n>", "set each of EC2's vCPU quotas", wholeNumber(0, 1_000_000))
  .option(
    "--free-addresses <zone=n>",
    "leave so many addresses in a subnet, or in each of a zone; repeatable",
    repeated,
  )
  .option("--not-offered <type:zone>", "take an instance type out of a zone; repeatable", repeated)
  .option(
    "--security-group <id>",
    "make a security group with that id exist in the cluster's VPC; repeatable",
    repeated,
  )
  .option("--stray-interface <group>", "leave a network interface in the way of deleting a group; repeatable", repeated)
  .option("--edge-device <id[:tag=value,...]>", "start an Azure IoT Hub with this edge device; repeatable", repeated)
  .action(lazily(async () => (await import("./commands/sandbox.ts")).sandboxCommand));
