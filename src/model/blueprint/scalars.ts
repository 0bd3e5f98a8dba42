/** What Kubernetes's YAML 1.1 makes of a value without quotes, given what YAML 1.2 made of it. */
export function kubernetesScalar(text: string, value: unknown): unknown {
  if (/^(y|Y|yes|Yes|YES|on|On|ON)$/.test(text)) return true;
  if (/^(n|N|no|No|NO|off|Off|OFF)$/.test(text)) return false;
  if (!/^[-+]?\d[\d_]*$/.test(text)) return value;
  const digits = text.replaceAll("_", "");
  // A file's mode is written 0644.
  return Number.parseInt(digits, /^[-+]?0[0-7]+$/.test(digits) ? 8 : 10);
}
