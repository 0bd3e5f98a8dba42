import { devNull } from "node:os";

// Whatever the developer's shell holds, a test that forgets its sandbox reaches only a closed port on loopback.
for (const name of Object.keys(process.env)) {
  if (/^(AWS_|DAYTWO_|HUB_|KUBECONFIG$)/.test(name)) delete process.env[name];
}
Object.assign(process.env, {
  AWS_ACCESS_KEY_ID: "dummy",
  AWS_SECRET_ACCESS_KEY: "dummy",
  AWS_ENDPOINT_URL: "http://127.0.0.1:1",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
});

// The SDK waits in real time between its own attempts. With one attempt, daytwo's retries are what gets tested.
process.env.AWS_MAX_ATTEMPTS = "1";
