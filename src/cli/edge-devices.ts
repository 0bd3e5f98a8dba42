import { DaytwoError } from "../model/errors.ts";
import type { Device } from "../sandbox/index.ts";

const DEVICE = /^([\w.-]{1,128})(?::(.+))?$/;
const TAG = /^(\w+(?:\.\w+)*)=(.*)$/;

type Tags = { [name: string]: string | Tags };

/** Reads the values of `--edge-device`. A dot in a tag's name nests it, as it does in a target condition. */
export function edgeDevicesOf(texts: readonly string[]): Device[] {
  const devices = texts.map(deviceOf);
  const repeated = devices.find(({ id }, index) => devices.findIndex((other) => other.id === id) < index);
  if (repeated) throw new DaytwoError(`--edge-device names ${repeated.id} twice. Give all of its tags at once.`);
  return devices;
}

function deviceOf(text: string): Device {
  const [, id, pairs] = DEVICE.exec(text) ?? [];
  const tags: Tags = Object.create(null);
  const isSound = (pairs?.split(",") ?? []).every((pair) => {
    const [, name, value = ""] = TAG.exec(pair) ?? [];
    return name !== undefined && addTag(tags, name.split("."), value);
  });
  if (id && isSound) return { id, tags };
  throw new DaytwoError(`${text} is not understood. Write --edge-device ID[:TAG=VALUE,...], with each tag once.`);
}

/** Whether the place was free. */
function addTag(tags: Tags, [name = "", ...rest]: readonly string[], value: string): boolean {
  if (rest.length > 0) {
    tags[name] ??= Object.create(null);
    const inner = tags[name];
    return typeof inner === "object" && addTag(inner, rest, value);
  }
  if (name in tags) return false;
  tags[name] = value;
  return true;
}
