// The tags in which a cluster keeps what has no other home in AWS.

export const LABEL_PREFIX = "daytwo.io/label/";
export const CREDENTIALS_TAG = "daytwo.io/credentials";
/** It is set once every Secret has been written again under the cluster's key. */
export const SECRETS_REWRITTEN_TAG = "daytwo.io/secrets-rewritten";
/** How a file that has to stay valid for eksctl says `encryptExistingSecrets`. */
export const ENCRYPT_EXISTING_ANNOTATION = "daytwo.io/encrypt-existing-secrets";
/** The minor of the last hop that daytwo has begun, and that add-ons had to follow. A later plan has the rest follow. */
export const UPGRADED_TO_TAG = "daytwo.io/upgraded-to";
