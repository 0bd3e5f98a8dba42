import { type InstanceTypeInfo, paginateDescribeInstanceTypes } from "@aws-sdk/client-ec2";
import type { Aws } from "../aws/clients.ts";
import { given } from "../aws/errors.ts";
import { collect, inBatches } from "../aws/paging.ts";
import type { InstanceType } from "../model/snapshot.ts";

const GPU_RESOURCES: Readonly<Record<string, string>> = {
  NVIDIA: "nvidia.com/gpu",
  AMD: "amd.com/gpu",
  HABANA: "habana.ai/gaudi",
};

/** By name. A type that the region lacks is left out. */
export async function observeInstanceTypes(
  { ec2 }: Aws,
  types: Iterable<string>,
): Promise<Record<string, InstanceType>> {
  // As a name and not a filter, a missing type would fail the whole call.
  const found = await inBatches(types, 100, (Values) => {
    const pages = paginateDescribeInstanceTypes({ client: ec2 }, { Filters: [{ Name: "instance-type", Values }] });
    return collect(pages, (page) => page.InstanceTypes);
  });
  return Object.fromEntries(found.map((info) => [given(info.InstanceType, "an instance type's name"), typeOf(info)]));
}

function typeOf(info: InstanceTypeInfo): InstanceType {
  const { NetworkInfo: network } = info;
  // The VPC CNI uses only the default network card.
  const card = network?.NetworkCards?.find((each) => each.NetworkCardIndex === network.DefaultNetworkCardIndex);
  return {
    vcpus: given(info.VCpuInfo?.DefaultVCpus, "an instance type's vCPUs"),
    memoryMiB: given(info.MemoryInfo?.SizeInMiB, "an instance type's memory"),
    arm: info.ProcessorInfo?.SupportedArchitectures?.includes("arm64") ?? false,
    accelerators: acceleratorsOf(info),
    interfaces: given((card ?? network)?.MaximumNetworkInterfaces, "an instance type's interfaces"),
    addressesPerInterface: given(network?.Ipv4AddressesPerInterface, "an instance type's addresses"),
  };
}

function acceleratorsOf({ GpuInfo, NeuronInfo }: InstanceTypeInfo): InstanceType["accelerators"] {
  const accelerators: InstanceType["accelerators"] = {};
  const add = (resource: string | undefined, count: number): void => {
    if (resource && count > 0) accelerators[resource] = (accelerators[resource] ?? 0) + count;
  };
  // EC2 counts a share of a GPU as none, and the node sees one.
  for (const { Manufacturer = "", Count } of GpuInfo?.Gpus ?? []) {
    add(GPU_RESOURCES[Manufacturer.toUpperCase()], Count || 1);
  }
  for (const { Count = 1, CoreInfo } of NeuronInfo?.NeuronDevices ?? []) {
    add("aws.amazon.com/neuron", Count);
    add("aws.amazon.com/neuroncore", Count * (CoreInfo?.Count ?? 0));
  }
  return accelerators;
}
