import { hexId } from "../cloud/ids.ts";

export interface Session {
  readonly roleArn: string;
  /** As GetCallerIdentity gives it. */
  readonly arn: string;
  readonly userId: string;
  readonly keyId: string;
  /** By the system's clock, which is the one that clients go by. */
  readonly expiresAt: Date;
}

/** The temporary identities that STS has handed out. Any other key is the sandbox's one user. */
export class Sessions {
  readonly #byKey = new Map<string, Session>();
  /** Whether that user may do nothing but call STS. */
  userIsConfined = false;

  open(roleArn: string, name: string, seconds: number): Session {
    const session = {
      roleArn,
      arn: `${roleArn.replace(":iam:", ":sts:").replace(/:role\/(.*\/)?/, ":assumed-role/")}/${name}`,
      userId: `AROA${hexId(17, roleArn).toUpperCase()}:${name}`,
      keyId: `ASIA${hexId(16, roleArn, this.#byKey.size).toUpperCase()}`,
      expiresAt: new Date(Date.now() + seconds * 1000),
    };
    this.#byKey.set(session.keyId, session);
    return session;
  }

  /** By a signature's credential scope, which begins with the key's id. */
  find(credential: string): Session | undefined {
    return this.#byKey.get(credential.split("/")[0] ?? "");
  }
}

export const hasExpired = ({ expiresAt }: Session): boolean => expiresAt.getTime() <= Date.now();
