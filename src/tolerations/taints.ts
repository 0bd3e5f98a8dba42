import { tolerates } from "../model/selectors.ts";
import { TAINT_KEY } from "../model/virtual-taint.ts";

/** In the order in which its fields are written. */
export const NEW_TOLERATION = {
  key: TAINT_KEY,
  operator: "Equal",
  value: "iotedge",
  effect: "NoSchedule",
} as const;

/** Kubernetes allows this field only with the effect NoExecute. */
export const SECONDS = "tolerationSeconds";

/** Not as a part of a longer key. JSON may escape the slash. */
export const NAMES_OLD_KEY = /(?<![\w.-])azure\.com\\?\/iotedge(?![\w-]|\.\w)/;

export type WrittenToleration = { readonly [field in keyof typeof NEW_TOLERATION]?: string };

export const toleratesNewTaint = ({ key = "", operator, value = "", effect = "" }: WrittenToleration): boolean =>
  tolerates({ key, operator: operator === "Exists" ? operator : "Equal", value, effect }, NEW_TOLERATION);
