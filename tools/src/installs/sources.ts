// The ways to get nodegrad into an empty project.
import { readdirSync, rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { thisPlatform } from "@nodegrad/kernels/internal";
import { crossCompile, platformPackage } from "../kernels/platform-packages.js";
import { packages, ROOT, readManifest } from "../workspace.js";
import { Project } from "./project.js";

export type Manager = "npm" | "pnpm";
/** Each package's tarball, by the package's name. */
export type Tarballs = Readonly<Record<string, string>>;

export async function pack(env: NodeJS.ProcessEnv): Promise<Tarballs> {
  const out = new Project(env);
  await crossCompile(thisPlatform());
  const manifests = [...packages().map(({ manifest }) => manifest), readManifest(platformPackage(thisPlatform()))];
  const filters = manifests.map(({ name }) => `--filter=${name}`);
  await out.run("pnpm", "--dir", ROOT, ...filters, "pack", "--pack-destination", out.directory);
  return Object.fromEntries(
    manifests.map(({ name, version }) => [name, out.path(`${name.replace("@", "").replace("/", "-")}-${version}.tgz`)]),
  );
}

/** pnpm's settings for taking siblings from the tarballs, and for hiding from a package what it does not declare. */
export function pnpmSettings(tarballs: Tarballs): object {
  const overrides = Object.fromEntries(Object.entries(tarballs).map(([name, path]) => [name, `file:${path}`]));
  return { overrides, hoist: false };
}

export async function installTarballs(project: Project, manager: Manager, tarballs: Tarballs): Promise<void> {
  project.write("package.json", { private: true });
  if (manager === "pnpm") project.write("pnpm-workspace.yaml", pnpmSettings(tarballs));
  await project.run(
    manager,
    "add",
    "--ignore-scripts",
    ...(manager === "npm" ? Object.values(tarballs) : [tarballs.nodegrad]),
  );
  // As in a release, only the platform's package has libraries.
  const copies =
    manager === "npm"
      ? [""]
      : readdirSync(project.path("node_modules/.pnpm"))
          .filter((name) => name.startsWith("@nodegrad+kernels@"))
          .map((name) => `node_modules/.pnpm/${name}`);
  for (const copy of copies)
    rmSync(project.path(copy, "node_modules/@nodegrad/kernels/native"), { recursive: true, force: true });
}

/** Installs the checkout's last commit. */
export async function installFromGit(project: Project, manager: Manager): Promise<void> {
  const commit = await project.run("git", "-C", ROOT, "rev-parse", "HEAD");
  const url = `git+${pathToFileURL(ROOT).href.replace(/\/$/, "")}#${commit}`;
  project.write("package.json", { private: true });
  if (manager === "pnpm")
    project.write("pnpm-workspace.yaml", { onlyBuiltDependencies: [`${readManifest(ROOT).name}@${url}`] });
  await project.run(manager, "add", `nodegrad@${url}`);
}
