/** Prints all that a forecast reads. */
export const KUBECTL_COMMAND =
  "kubectl get nodes,pods,namespaces,services,pvc,pv,rc,resourcequotas,deployments,replicasets,statefulsets," +
  "daemonsets,jobs,pdb,storageclasses,csinodes,priorityclasses,mutatingwebhookconfigurations," +
  "validatingwebhookconfigurations -A -o json";
