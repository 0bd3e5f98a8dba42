export interface Key {
  readonly arn: string;
  readonly spec: string;
  readonly usage: string;
  readonly createdAt: Date;
  state: "Enabled" | "Disabled" | "PendingDeletion";
}
