import { readdir, realpath, stat } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { NodegradError } from "@nodegrad/tensor";
import { counted, option, quoted, quotedList, whole } from "../../run/words.js";

type Warn = (message: string) => void;

const IMAGE = /\.(jpe?g|jfif|png|webp)$/i;
const HIDDEN = /^(\.|__MACOSX$|@eaDir$)/;
const MOST_FILES = 1_000_000;

/** The images under a folder, in a fixed order, and what else is there. Links are followed, but not in circles. */
export async function filesUnder(root: string): Promise<{ images: string[]; strays: string[] }> {
  const found = { images: [] as string[], strays: [] as string[] };
  async function visit(folder: string, above: readonly string[]): Promise<void> {
    const real = await realpath(folder);
    if (above.includes(real)) return;
    const entries = await readdir(folder, { withFileTypes: true });
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      // A link that leads nowhere counts as a file, so that a lost image is named.
      const target = entry.isSymbolicLink() ? await stat(path).catch(() => undefined) : entry;
      if (HIDDEN.test(entry.name)) found.strays.push(path);
      else if (target?.isDirectory()) await visit(path, [...above, real]);
      else found[IMAGE.test(entry.name) && (target?.isFile() ?? true) ? "images" : "strays"].push(path);
      if (found.images.length + found.strays.length > MOST_FILES)
        throw new NodegradError(
          "TOO_LARGE",
          root,
          `has over ${whole(MOST_FILES)} files, the limit. Use a part of them.`,
        );
    }
  }
  await visit(root, []).catch((cause: NodeJS.ErrnoException) => {
    if (cause instanceof NodegradError) throw cause;
    const causes: Record<string, string> = { ENOENT: "there is no such file or folder.", ENOTDIR: "is not a folder." };
    throw new NodegradError("BAD_FILE", root, causes[cause.code ?? ""] ?? `cannot be read: ${cause.message}.`, {
      cause,
    });
  });
  return found;
}

export function warnOfStrays(root: string, strays: readonly string[], why: string, warn: Warn): void {
  const names = strays.map((path) => relative(root, path));
  if (names.length > 0) warn(`Skipped ${counted(names.length, "file")} in ${root} ${why}: ${quotedList(names, 5)}.`);
}

export const NOT_IMAGES = "as hidden, or not named as JPEG, PNG or WebP";

/** Each image is of the class whose folder it is in, at any depth. */
export async function labelledImages(root: string, warn: Warn): Promise<{ path: string; label: string }[]> {
  const { images, strays } = await filesUnder(root);
  const all = images.map((path) => ({ path, parts: relative(root, path).split(sep) }));
  const [inClasses, loose] = [
    all.filter(({ parts }) => parts.length > 1),
    all.filter(({ parts }) => parts.length === 1),
  ];
  warnOfStrays(root, strays, NOT_IMAGES, warn);
  if (inClasses.length === 0) {
    const problem = "has no folders with JPEG, PNG or WebP files. Put each class's images in a folder with its name.";
    throw new NodegradError("BAD_FILE", root, problem);
  }
  warnOfStrays(
    root,
    loose.map(({ path }) => path),
    "as in no class's folder",
    warn,
  );
  const isPart = (name: string): boolean => /^(train(ing)?|val(id(ation)?)?|test(ing)?)$/i.test(name);
  if (inClasses.every(({ parts }) => isPart(parts[0]))) {
    const problem = `its folders, such as ${quoted(inClasses[0].parts[0])}, are parts of a data set and not classes. Name the training part, and give another to ${option("validation")}.`;
    throw new NodegradError("BAD_FILE", root, problem);
  }
  return inClasses.map(({ path, parts }) => ({ path, label: parts[0].normalize() }));
}
