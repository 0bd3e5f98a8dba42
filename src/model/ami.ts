/** A machine image, as EC2 describes it. */
export interface Ami {
  readonly name: string;
  readonly state: string;
  readonly architecture: string;
  readonly rootDevice?: string;
  readonly createdAt?: number;
  /** Its kubelet's minor and its family, where its name tells. */
  readonly version?: string;
  readonly family?: string;
  /** Set only on an image that AWS has published for EKS. One that is built from the same recipe has such a name too. */
  readonly amiType?: string;
}

/** The names of the images that AWS, Bottlerocket and Canonical publish hold their Kubernetes version. */
const MINOR_IN_NAME = /(?:^amazon-eks-.*?-|^bottlerocket-aws-k8s-|EKS_Optimized-|^ubuntu-eks.*?k8s_)(1\.\d\d)\b/;

export const minorInName = (name: string): string | undefined => MINOR_IN_NAME.exec(name)?.[1];

/** `1.33-2026.06.16`, which is how EKS spells it too. */
export const windowsReleaseInName = (name: string): string | undefined =>
  /EKS_Optimized-(1\.\d+-[\d.]+)$/.exec(name)?.[1];

export function familyInName(name: string): string | undefined {
  if (name.startsWith("amazon-eks-")) return name.includes("-al2023-") ? "AmazonLinux2023" : "AmazonLinux2";
  if (name.startsWith("bottlerocket-")) return name.includes("-fips-") ? "BottlerocketFips" : "Bottlerocket";
  const [, year, edition] = /^Windows_Server-(\w+)-English-(Core|Full)-EKS/.exec(name) ?? [];
  return year && `WindowsServer${year}${edition}Container`;
}

/** The image that a file names by id, and not by a keyword. */
export const customAmiOf = ({ ami }: { readonly ami?: string }): string | undefined =>
  ami?.startsWith("ami-") ? ami : undefined;
