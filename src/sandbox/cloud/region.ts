import { ClusterIndex } from "../autoscaling/cluster-index.ts";
import type { AutoScalingGroup } from "../autoscaling/records.ts";
import { builtAt, NEWEST_AMIS, type StockAmi } from "../catalog/amis.ts";
import type { Stack } from "../cloudformation/records.ts";
import type {
  GroupRule,
  Image,
  Instance,
  LaunchTemplate,
  NetworkInterface,
  SecurityGroup,
  Subnet,
} from "../ec2/records.ts";
import type { Cluster } from "../eks/records.ts";
import type { Key } from "../kms/records.ts";
import { IdempotencyTokens } from "./idempotency.ts";
import { hexId } from "./ids.ts";

const PARTITIONS = [
  { prefix: "cn-", partition: "aws-cn", domain: "amazonaws.com.cn" },
  { prefix: "us-gov-", partition: "aws-us-gov", domain: "amazonaws.com" },
  { prefix: "us-iso-", partition: "aws-iso", domain: "c2s.ic.gov" },
  { prefix: "us-isob-", partition: "aws-iso-b", domain: "sc2s.sgov.gov" },
  { prefix: "us-isof-", partition: "aws-iso-f", domain: "csp.hci.ic.gov" },
  { prefix: "eu-isoe-", partition: "aws-iso-e", domain: "cloud.adc-e.uk" },
  { prefix: "eusc-", partition: "aws-eusc", domain: "amazonaws.eu" },
];

/** What the account holds in one region. */
export class Region {
  readonly name: string;
  readonly account: string;
  readonly partition: string;
  readonly domain: string;
  readonly clusters = new Map<string, Cluster>();
  readonly autoScalingGroups = new Map<string, AutoScalingGroup>();
  readonly clusterIndex = new ClusterIndex(this.autoScalingGroups);
  /** By name, how many instances a deleted Auto Scaling group had launched. */
  readonly launchesOfDeleted = new Map<string, number>();
  readonly subnets = new Map<string, Subnet>();
  readonly securityGroups = new Map<string, SecurityGroup>();
  readonly groupRules = new Map<string, GroupRule>();
  readonly launchTemplates = new Map<string, LaunchTemplate>();
  /** Only those that no instance has. */
  readonly interfaces = new Map<string, NetworkInterface>();
  readonly stacks = new Map<string, Stack>();
  /** By the ARN of each key, and of each alias. */
  readonly keys = new Map<string, Key>();
  /** By `VPC ATTRIBUTE`. One that is not here is on. */
  readonly vpcAttributes = new Map<string, boolean>();
  readonly images = new Map<string, Image>();
  /** Instance types that a seed names, which exist whether or not EC2 has them. */
  readonly seededInstanceTypes = new Set<string>();
  readonly tokens = new IdempotencyTokens();
  /** The value of each vCPU quota. It is set once the seeds are in. */
  vcpuQuota?: number;
  /** By subnet, how many addresses are held by what the sandbox does not show. */
  readonly heldAddresses = new Map<string, number>();
  /** As `TYPE:ZONE`. */
  readonly notOffered = new Set<string>();

  constructor(name: string, account: string) {
    const special = PARTITIONS.find(({ prefix }) => name.startsWith(prefix));
    this.name = name;
    this.account = account;
    this.partition = special?.partition ?? "aws";
    this.domain = special?.domain ?? "amazonaws.com";
    for (const ami of NEWEST_AMIS.values()) this.publish(ami);
  }

  get callerArn(): string {
    return this.iamArn("user/sandbox");
  }

  get instances(): Instance[] {
    return [...this.autoScalingGroups.values()].flatMap((group) => group.instances);
  }

  /** The first four, and any other that a subnet is in. */
  get zones(): string[] {
    const inUse = [...this.subnets.values()].map(({ zone }) => zone);
    return [...new Set([...[..."abcd"].map((letter) => this.name + letter), ...inUse])].sort();
  }

  /** Such as `usw2-az1`. */
  zoneId(zone: string): string {
    const [area, ...words] = this.name.split("-");
    const initials = words.map((word) =>
      word.replace(/(north|south|east|west|central|gov)/g, (part) => part.charAt(0)),
    );
    return `${area}${initials.join("")}-az${this.zones.indexOf(zone) + 1}`;
  }

  arn(service: string, resource: string): string {
    return `arn:${this.partition}:${service}:${this.name}:${this.account}:${resource}`;
  }

  iamArn(resource: string): string {
    return `arn:${this.partition}:iam::${this.account}:${resource}`;
  }

  /** An id in EC2's style, such as `subnet-0a1b…`. */
  id(prefix: string, ...names: readonly unknown[]): string {
    return `${prefix}-0${hexId(16, this.name, prefix, ...names)}`;
  }

  /** Any well-formed id exists, so that a real image can be rehearsed, except one that ends in `dead`. */
  image(id: string): Image | undefined {
    if (!this.images.has(id) && /^ami-([0-9a-f]{8}|[0-9a-f]{17})$/.test(id) && !id.endsWith("dead")) {
      this.images.set(id, { id, name: "custom-node", architecture: "x86_64", owner: "self", windows: false });
    }
    return this.images.get(id);
  }

  /** Makes one of AWS's own images exist here, and returns its id. */
  publish(ami: StockAmi): string {
    const { imageName: name, architecture, family } = ami;
    const id = this.id("ami", name);
    this.images.set(id, {
      id,
      name,
      architecture,
      owner: "amazon",
      windows: family === "Windows",
      createdAt: builtAt(ami),
    });
    return id;
  }
}
