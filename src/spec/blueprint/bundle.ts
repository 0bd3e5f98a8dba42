import { dirname, isAbsolute, join, relative } from "node:path";
import type { BundledAddon, Chart } from "../../model/blueprint/definition.ts";
import { typeOf } from "../../model/blueprint/inventory.ts";
import type { Place, Remark } from "../../model/place.ts";
import { MAX_FILE_BYTES, whyUnreadable } from "../input.ts";
import type { AddonDocument, NamedFile } from "./addon-document.ts";
import { type Open, TooLarge } from "./disk.ts";
import { errorsInValues, type Located, readManifests } from "./manifests.ts";

/** As long as helm waits. */
const DEFAULT_TIMEOUT_MS = 5 * 60_000;
const MAX_FILES = 2000;
export const TOO_LARGE =
  "This passes the limit of 5 MB and 2,000 files for one add-on. Split the add-on, or package the chart.";

/** Rafay's controller fills in such as `{{{ .global.Rafay.ClusterName }}}`. Left as it is, it would be installed as text. */
const hasRafaysVariable = (line: string): boolean =>
  line.includes("{{") && /[\s({]\.global\.Rafay\b/.test(line) && !line.trimStart().startsWith("#");

export interface Bundled {
  readonly addon: BundledAddon;
  /** Each of its objects, by what tells it from the others of a blueprint. */
  readonly objects: readonly (readonly [string, Located])[];
  readonly errors: readonly Remark[];
  readonly obstacles: readonly Remark[];
}

interface File {
  readonly path: string;
  readonly bytes: Buffer;
}

export const pathOf = ({ path, place }: NamedFile): string =>
  isAbsolute(path) ? path : join(dirname(place.file), path);

/** Reads the files that one add-on names, within one allowance. */
class Gathering {
  readonly errors: Remark[] = [];
  readonly obstacles: Remark[] = [];
  readonly #open: Open;
  #bytesLeft = MAX_FILE_BYTES;
  #filesLeft = MAX_FILES;

  constructor(open: Open) {
    this.#open = open;
  }

  fail(place: Place, message: string): undefined {
    this.errors.push({ ...place, message });
  }

  /** One file, or all of those in a folder and below it. */
  read(named: NamedFile): { root: string; files: File[] } | undefined {
    const root = pathOf(named);
    let current = root;
    const walk = (path: string): File[] => {
      current = path;
      if (--this.#filesLeft < 0) throw new TooLarge();
      const opened = this.#open(path, this.#bytesLeft);
      if ("names" in opened) return opened.names.flatMap((name) => (name === ".git" ? [] : walk(join(path, name))));
      this.#bytesLeft -= opened.bytes.length;
      return [{ path, bytes: opened.bytes }];
    };
    try {
      return { root, files: walk(root) };
    } catch (error) {
      return this.fail(named.place, error instanceof TooLarge ? TOO_LARGE : `${current}: ${whyUnreadable(error)}`);
    }
  }

  /** Of a folder, only the YAML and JSON files. */
  texts(named: NamedFile): { name: string; text: string }[] {
    const { root, files = [] } = this.read(named) ?? {};
    return files
      .filter(({ path }) => path === root || /\.(ya?ml|json)$/i.test(path))
      .flatMap(({ path, bytes }) => {
        try {
          return [{ name: path, text: new TextDecoder("utf-8", { fatal: true }).decode(bytes) }];
        } catch (error) {
          return this.fail(named.place, `${path}: ${whyUnreadable(error)}`) ?? [];
        }
      })
      .filter(({ name: file, text }) => {
        const line = text.split("\n").findIndex(hasRafaysVariable) + 1;
        const message = "Only Rafay fills in its {{{ .global.Rafay… }}} variables. Write the value.";
        if (line > 0) this.obstacles.push({ file, line, path: "", message });
        return line === 0;
      });
  }

  note(problems: readonly { file: string; line: number; message: string }[]): void {
    this.errors.push(...problems.map(({ file, line, message }) => ({ file, line, path: "", message })));
  }
}

function objectsOf({ artifact: { paths = [], place } }: AddonDocument, gathering: Gathering): Located[] {
  if (paths.length === 0)
    gathering.fail(place, "This names no manifests. Add paths, as in paths: [{ name: file://app.yaml }].");
  return paths.flatMap((named) => {
    const remarks = (): number => gathering.errors.length + gathering.obstacles.length;
    const before = remarks();
    const objects = gathering.texts(named).flatMap(({ name, text }) => {
      const read = readManifests(name, text);
      gathering.note(read.errors);
      return read.objects;
    });
    // A file that was emptied by accident would have everything removed.
    const isEmpty = objects.length === 0 && remarks() === before;
    if (isEmpty)
      gathering.fail(named.place, `${named.path} holds no Kubernetes objects. Fill it in, or remove it here.`);
    return objects;
  });
}

function localChart(named: NamedFile, gathering: Gathering): Chart["source"] | undefined {
  const { root, files } = gathering.read(named) ?? {};
  if (!root || !files) return undefined;
  const archive = files.find(({ path }) => path === root)?.bytes;
  if (archive?.[0] === 0x1f && archive[1] === 0x8b) return { archive: archive.toString("base64") };
  const inside = files.map(({ path, bytes }) => ({ path: relative(root, path), data: bytes.toString("base64") }));
  if (inside.some(({ path }) => path === "Chart.yaml")) return { files: inside };
  return gathering.fail(
    named.place,
    `${root} is no chart. Name a .tgz from helm package, or a folder with a Chart.yaml.`,
  );
}

function chartOf({ name, artifact, options }: AddonDocument, gathering: Gathering): Chart | undefined {
  const { repository, chartName, chartVersion, chartPath, valuesPaths = [], place } = artifact;
  if (!/^[a-z0-9]([a-z0-9.-]{0,51}[a-z0-9])?$/.test(name)) {
    gathering.fail(
      place,
      `Helm takes no release named ${name}. Use at most 53 lower-case letters, digits and hyphens.`,
    );
  }
  const values = valuesPaths.flatMap((named) => gathering.texts(named));
  for (const { name, text } of values) gathering.note(errorsInValues(name, text));
  if (!repository && !chartPath) {
    return gathering.fail(place, "This names no chart. Add chartPath, or repository, chartName and chartVersion.");
  }
  const source = chartPath
    ? localChart(chartPath, gathering)
    : { repository: repository ?? "", name: chartName ?? "", version: chartVersion ?? "" };
  const { timeoutMs: _, force: __, ...switches } = options;
  return source && { ...switches, source, values: values.map(({ text }) => text) };
}

const isChart = ({ artifact }: AddonDocument): boolean => artifact.type.startsWith("Helm");

/** What is wrong with where an add-on comes from. */
function sourceObstacle(document: AddonDocument): string | undefined {
  const { type, repository, chartPath, chartName = "", chartVersion = "" } = document.artifact;
  if (!/Helm|Yaml/.test(type)) return `daytwo installs no ${type} add-on. Write it as one of type Yaml or Helm.`;
  if (!repository) return undefined;
  if (!isChart(document) || chartPath)
    return "daytwo does not read Git. Remove the repository, and name the files with file://.";
  if (!/^(https|oci):\/\/[^\s@?#]+$/.test(repository)) {
    return "Only Rafay knows its repositories by name. Write the repository's https:// or oci:// URL, with no password in it.";
  }
  if (!/^\w[\w./-]*$/.test(chartName)) return "A chart from a repository needs its chartName. Add it.";
  if (/^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(chartVersion)) return undefined;
  return "A chart from a repository needs an exact version. Write one such as 1.2.3 in chartVersion (in an AddonVersion, tag).";
}

/** Gathers an add-on and the contents of its files. */
export function bundle(document: AddonDocument, open: Open): Bundled {
  const { name, version, namespace, artifact, options } = document;
  const message = document.obstacles.length === 0 && sourceObstacle(document);
  const obstacles = message ? [{ ...artifact.place, message }] : document.obstacles;
  const gathering = new Gathering(open);
  const isAtHand = obstacles.length === 0;
  const objects = isAtHand && !isChart(document) ? objectsOf(document, gathering) : [];
  const addon = {
    name,
    version,
    namespace,
    timeoutMs: options.timeoutMs || DEFAULT_TIMEOUT_MS,
    force: !!options.force,
    manifests: objects.map(({ manifest }) => manifest),
    chart: isAtHand && isChart(document) ? chartOf(document, gathering) : undefined,
  };
  const identityOf = ({ manifest }: Located): string =>
    `${typeOf(manifest)}/${manifest.metadata.namespace || namespace}/${manifest.metadata.name}`;
  return {
    addon,
    objects: objects.map((each) => [identityOf(each), each]),
    errors: gathering.errors,
    obstacles: [...obstacles, ...gathering.obstacles],
  };
}
