/** The key of the taint that keeps ordinary pods off a virtual node. */
export const TAINT_KEY = "virtual-kubelet.io/provider";
/** What Microsoft's IoT Edge connector had at first, with no value. */
export const OLD_TAINT_KEY = "azure.com/iotedge";
