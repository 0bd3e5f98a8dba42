import { type Command, InvalidArgumentError, Option } from "commander";
import { delay, lazily, oneOf, wholeNumber } from "./parts.ts";

// The flags are those of virtual-kubelet, whose manifests go on working.

const LONGEST_RESYNC_MS = 60_000;

/** They are taken so that a manifest which has them still starts. */
const IGNORED_FLAGS = [
  "--provider-config <file>",
  "--metrics-addr <address>",
  "--cluster-domain <domain>",
  "--enable-node-lease [true|false]",
  "--klog.v <level>",
];

function trueOrFalse(value: string): boolean {
  if (/^(true|t|1|false|f|0)$/i.test(value)) return /^[t1]/i.test(value);
  throw new InvalidArgumentError("Give true or false.");
}

const delayOrNone = (value: string): number => (/^0+[a-z]*$/.test(value) ? 0 : delay(value));

/** Polls and retries are fractions of it, so they must not grow with it. */
function period(value: string): number {
  const ms = Math.min(delayOrNone(value) || Infinity, LONGEST_RESYNC_MS);
  if (ms >= 1000) return ms;
  throw new InvalidArgumentError("Give at least 1s.");
}

const withClusterFlags = (command: Command): Command =>
  command
    .option("--kubeconfig <file>", "how to reach the cluster (default: KUBECONFIG, ~/.kube/config, or from within)")
    .addOption(
      new Option("--full-resync-period <duration>", "compare pods and ConfigMaps afresh sooner than each minute")
        .default(LONGEST_RESYNC_MS, "1m")
        .argParser(period),
    );

const HUB_VARIABLES = "HUB_CONNECTION_STRING, HUB_OPERATIONS_PER_MINUTE, HUB_ENDPOINT_URL, EDGE_RUNTIME_TAG";

export function addVirtualNodeCommands(program: Command): void {
  const commands = (): Promise<typeof import("../commands/virtual-node.ts")> => import("../commands/virtual-node.ts");
  const kubelet = withClusterFlags(program.command("virtual-kubelet"))
    .description("run a virtual node, whose pods a provider runs, such as Azure IoT Edge")
    .requiredOption("--provider <name>", "web or iotedge", oneOf("web", "iotedge"))
    .option("--nodename <name>", "the node's name (default: DEFAULT_NODE_NAME, or virtual-kubelet)")
    .option("--namespace <name>", "run only this namespace's pods; empty means all")
    .option("--os <name>", "linux or windows", oneOf("linux", "windows"), "linux")
    .option("--disable-taint [true|false]", "leave the node untainted, so that any pod may land on it", trueOrFalse)
    .option("--taint <key>", "deprecated: use VKUBELET_TAINT_KEY")
    .option("--pod-sync-workers <n>", "how many pods are tended at once", wholeNumber(1, 1000), 10)
    .option("--startup-timeout <duration>", "fail unless it has started by then", delayOrNone)
    .addHelpText(
      "after",
      "\nVariables:\n  VKUBELET_TAINT_KEY, VKUBELET_TAINT_VALUE, VKUBELET_TAINT_EFFECT, VKUBELET_OWNER\n" +
        "  KUBELET_PORT, KUBELET_ADDRESS, VKUBELET_POD_IP, APISERVER_{CERT,KEY,CA_CERT}_LOCATION\n" +
        `  for web: WEB_ENDPOINT_URL\n  for iotedge: ${HUB_VARIABLES}`,
    )
    .action(lazily(async () => (await commands()).virtualKubeletCommand));
  const ignored = new Set<string>();
  kubelet.setOptionValue("ignored", ignored);
  for (const option of IGNORED_FLAGS.map((flags) => new Option(flags).hideHelp())) {
    kubelet.addOption(option).on(`option:${option.name()}`, () => ignored.add(option.name()));
  }

  withClusterFlags(program.command("edge-provider"))
    .description("serve the IoT Edge provider on loopback, for a virtual kubelet with --provider web")
    .option("--port <n>", "the port on 127.0.0.1; 0 is any free one", wholeNumber(0, 65_535), 5000)
    .addHelpText("after", `\nVariables: ${HUB_VARIABLES}`)
    .action(lazily(async () => (await commands()).edgeProviderCommand));
}
