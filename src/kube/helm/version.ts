import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { HelmVersion } from "../../model/blueprint/inventory.ts";
import { messageOf } from "../../model/errors.ts";

/** The first that passes arguments to a post-renderer. */
const OLDEST_MINOR = 10;
const INSTALL = `Put Helm 4, or Helm 3.${OLDEST_MINOR} or later, on PATH.`;

/** The user's settings for repositories and registries stay. Nothing that chooses a cluster or an identity does. */
export function inheritedEnvironment(): NodeJS.ProcessEnv {
  const withheld = /^(KUBECONFIG$|HELM_(KUBE|DRIVER|DEBUG|NAMESPACE|NO_PLUGINS)|DAYTWO_)/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !withheld.test(name)));
}

/** The version of the helm on PATH, or why there is none to use. */
export async function helmVersion(): Promise<HelmVersion | string> {
  try {
    const { stdout } = await promisify(execFile)("helm", ["version", "--short"], {
      timeout: 30_000,
      env: inheritedEnvironment(),
    });
    const [major = 0, minor = 0] = /v(\d+)\.(\d+)/.exec(stdout)?.slice(1).map(Number) ?? [];
    if (major === 4 || (major === 3 && minor >= OLDEST_MINOR)) return { major, minor };
    return `Charts need another helm than ${stdout.trim().slice(0, 40)}. ${INSTALL}`;
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
    return `Charts need helm, which ${isMissing ? "is not installed" : `does not run: ${messageOf(error).trim()}`}. ${INSTALL}`;
  }
}
