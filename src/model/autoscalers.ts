import type { PodSpec } from "./pod.ts";

// Names and labels differ with each way of installing these. Their images do not.

export const isClusterAutoscaler = ({ images }: Pick<PodSpec, "images">): boolean =>
  images.some((image) => /(^|\/)cluster-autoscaler(-a\w\w64)?$/.test(image));

export const isKarpenter = ({ images }: PodSpec): boolean =>
  images.some((image) => /karpenter(\/controller)?$/.test(image));
