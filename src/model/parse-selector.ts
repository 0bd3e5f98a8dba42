import { DaytwoError } from "./errors.ts";
import type { Requirement, Selector } from "./pod.ts";

const KEY = "[A-Za-z0-9][\\w./-]*";
const VALUE = "[\\w.-]*";
const FORMS = {
  equality: new RegExp(`^(${KEY}) *(==?|!=) *(${VALUE})$`),
  set: new RegExp(`^(${KEY}) +(in|notin) *\\(([\\w., -]*)\\)$`),
  existence: new RegExp(`^(!?) *(${KEY})$`),
};

function requirementOf(text: string): Requirement | undefined {
  const [, key, operator, values = ""] = FORMS.equality.exec(text) ?? FORMS.set.exec(text) ?? [];
  if (key) {
    const negated = operator === "!=" || operator === "notin";
    return { key, operator: negated ? "NotIn" : "In", values: values.split(",").map((value) => value.trim()) };
  }
  const [, not, name] = FORMS.existence.exec(text) ?? [];
  return name ? { key: name, operator: not ? "DoesNotExist" : "Exists", values: [] } : undefined;
}

/** A label selector as kubectl takes it. */
export function parseSelector(text: string): Selector {
  return text.split(/,(?![^(]*\))/).map((part) => {
    const requirement = requirementOf(part.trim());
    if (requirement) return requirement;
    throw new DaytwoError(
      `The selector is not understood at "${part}". Write key=value, key!=value, key, !key or "key in (a,b)", with commas between.`,
    );
  });
}
