import { some } from "../../model/words.ts";
import type { Gate } from "../census/webhooks.ts";
import type { Incident } from "../play/ledger.ts";

/** For the last Ready backend of a webhook that fails closed. A moment's gap matters only if pods are gated. */
export function backendsLost({ webhook, service, namespaces }: Gate, forGood: boolean): Incident {
  const gatesPods = webhook.gatesPods && namespaces.length > 0;
  const shown = namespaces.toSorted((a, b) => Number(b === "kube-system") - Number(a === "kube-system"));
  const refused = gatesPods ? `no pod can be created in ${some(shown, 8)}` : "what it checks cannot be changed";
  if (!forGood && !gatesPods) {
    return {
      code: "webhook-restarts",
      severity: "note",
      text: "a webhook that fails closed is without a backend while this restarts",
      fix: "Run two replicas, with a budget, to avoid the gap.",
    };
  }
  return {
    code: "webhook-loses-backend",
    severity: "risk",
    objects: [webhook.configuration, webhook.name, service],
    text: `it is the last Ready backend of the webhook ${webhook.name} (${webhook.configuration}), which fails closed, ${forGood ? "and none comes back: then" : "and until it is back"} ${refused}`,
    fix: `Keep a second backend of ${service} on another node group, or set failurePolicy: Ignore for the change.`,
  };
}
