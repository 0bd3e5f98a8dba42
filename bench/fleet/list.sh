#!/usr/bin/env bash
# The table of `daytwo nodegroup list`, in as few runs of the AWS CLI as it can take: one for each group, and three.
# To its advantage, it knows only managed groups that have instances, with Amazon Linux 2023 or Bottlerocket.
set -euo pipefail
export cluster=$1 AWS_PAGER="" work
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

aws ec2 describe-instances --output text \
  --filters "Name=tag:eks:cluster-name,Values=$cluster" Name=instance-state-name,Values=pending,running \
  --query "Reservations[].Instances[].[Tags[?Key=='eks:nodegroup-name']|[0].Value,ImageId]" >"$work/instances" &
names=$(aws eks list-nodegroups --cluster-name "$cluster" --query 'nodegroups[]' --output text)

xargs -n 1 -P 8 aws eks describe-nodegroup --cluster-name "$cluster" --output text \
  --query 'nodegroup.[nodegroupName,status,instanceTypes[0],scalingConfig.desiredSize,version,amiType]' \
  --nodegroup-name <<<"$names" |
  awk '{
    cpu = $6 ~ /ARM/ ? "arm64" : "x86_64"
    if ($6 ~ /^BOTTLEROCKET/) print $0, "/aws/service/bottlerocket/aws-k8s-" $5 "/" cpu "/latest/image_id"
    else print $0, "/aws/service/eks/optimized-ami/" $5 "/amazon-linux-2023/" cpu "/standard/recommended/image_id"
  }' >"$work/groups"

awk '{ print $7 }' "$work/groups" | sort -u |
  xargs -n 10 aws ssm get-parameters --output text --query 'Parameters[].[Name,Value]' --names >"$work/latest"
wait

awk -v OFS='\t' '
  FILENAME ~ /latest$/ { latest[$1] = $2; next }
  FILENAME ~ /groups$/ { row[$1] = $1 OFS $2 OFS $3; rest[$1] = $4 OFS $5; want[$1] = latest[$7]; next }
  { if (!($1 in ami) || $2 != want[$1]) ami[$1] = $2 }
  END { for (name in row) print row[name], ami[name] == want[name] ? "Latest" : "Outdated", rest[name], ami[name], "managed" }
' "$work/latest" "$work/groups" "$work/instances" | sort
