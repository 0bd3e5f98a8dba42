const DOCKER_HUB = /^((index|registry-1)\.)?docker\.io$/;

/** As Docker reads an image's name. */
export function registryOf(image: string): string {
  const [first = "", ...rest] = image.split("/");
  return rest.length > 0 && /[.:]|^localhost$/.test(first) ? first : "docker.io";
}

const plain = (host: string): string => host.toLowerCase().replace(DOCKER_HUB, "docker.io");

/** As a kubelet reads a key of a pull Secret, where `*` stands for one part of a host's name. */
export function isKeyFor(key: string, registry: string): boolean {
  const wanted = plain(key.replace(/^https?:\/\/|\/.*$/g, "")).split(".");
  const parts = plain(registry).split(".");
  return wanted.length === parts.length && wanted.every((part, index) => part === "*" || part === parts[index]);
}
