import type { Kube } from "../../kube/client.ts";
import type { HandEdit, Unread } from "../../model/evidence.ts";
import { unlessMissing } from "../../model/trouble.ts";
import { orUnread } from "./unread.ts";

const APIS: Readonly<Record<string, string>> = {
  ConfigMap: "/api/v1",
  Service: "/api/v1",
  ServiceAccount: "/api/v1",
  DaemonSet: "/apis/apps/v1",
  Deployment: "/apis/apps/v1",
};

/** The objects in kube-system that people edit. No API tells which objects an add-on has. */
const OBJECTS: ReadonlyMap<string, string> = new Map([
  ["coredns", "ConfigMap/coredns Deployment/coredns Service/kube-dns"],
  ["kube-proxy", "ConfigMap/kube-proxy ConfigMap/kube-proxy-config DaemonSet/kube-proxy"],
  ["vpc-cni", "ConfigMap/amazon-vpc-cni DaemonSet/aws-node ServiceAccount/aws-node"],
  ["aws-ebs-csi-driver", "Deployment/ebs-csi-controller DaemonSet/ebs-csi-node ServiceAccount/ebs-csi-controller-sa"],
  ["aws-efs-csi-driver", "Deployment/efs-csi-controller DaemonSet/efs-csi-node ServiceAccount/efs-csi-controller-sa"],
  ["eks-pod-identity-agent", "DaemonSet/eks-pod-identity-agent"],
  ["metrics-server", "Deployment/metrics-server"],
]);

const NOT_PEOPLE = ["eks", "kube-controller-manager"];
const BOOKKEEPING = /^status\b|last-applied-configuration$|restartedAt$/;

interface FieldSet {
  readonly [key: string]: FieldSet;
}

interface Managed {
  readonly metadata?: { readonly managedFields?: readonly { manager?: string; fieldsV1?: FieldSet }[] };
}

/** The fields of an add-on's objects that someone other than EKS wrote last. Only their names are kept. */
export async function observeAddonEdits(kube: Kube, addon: string): Promise<HandEdit[] | Unread> {
  const objects = OBJECTS.get(addon)?.split(" ");
  if (!objects) return { unread: `daytwo does not know which objects ${addon} has.` };
  const edits = objects.map(async (object) => {
    const [kind = "", name] = object.split("/");
    const path = `${APIS[kind]}/namespaces/kube-system/${kind.toLowerCase()}s/${name}`;
    const found = await unlessMissing(kube.get<Managed>(path));
    return (found?.metadata?.managedFields ?? []).flatMap(({ manager = "unknown", fieldsV1 = {} }) => {
      const fields = leavesOf(fieldsV1, "").filter((field) => !BOOKKEEPING.test(field));
      const isEdit = fields.length > 0 && !NOT_PEOPLE.includes(manager);
      return isEdit ? [{ object: `${kind} kube-system/${name}`, manager, fields }] : [];
    });
  });
  return orUnread(Promise.all(edits).then((each) => each.flat()));
}

/** In a field set, `f:` names a field, `k:` an item of a list by its keys, and `.` the holder itself. */
function leavesOf(set: FieldSet, path: string): string[] {
  return Object.entries(set).flatMap(([key, inner]) => {
    if (key === ".") return [];
    const item = key.startsWith("k:") ? Object.values(JSON.parse(key.slice(2))).join("/") : "";
    const next = key.startsWith("f:") ? `${path}${path && "."}${key.slice(2)}` : `${path}[${item}]`;
    return Object.keys(inner).length > 0 ? leavesOf(inner, next) : [next];
  });
}
