// Installs nodegrad in empty projects and uses it there. `--all` tries every Node with both package managers,
// and `--only TEXT` the installs with that text in their name.
import { describe, type TestContext, test } from "node:test";
import { parseArgs } from "node:util";
import { ROOT, readManifest } from "../workspace.js";
import { machineWith, type NodeVersion, withBuildTools } from "./project.js";
import { installFromGit, installTarballs, type Manager, pack } from "./sources.js";
import { checkTarballs } from "./tarballs.js";
import { byCommand, byImport, byRequire, consumer, inNext, inVitest, onKernels, withTypes } from "./uses.js";

const { all, only = "" } = parseArgs({ options: { all: { type: "boolean" }, only: { type: "string" } } }).values;
const nodes: NodeVersion[] = all ? [20, 22, 24] : [20];
const managers: Manager[] = ["npm", "pnpm"];
const { version } = readManifest(`${ROOT}/packages/nodegrad`);

const machines = await Promise.all(nodes.map(async (node) => ({ node, env: await machineWith(node) })));
const tarballs = await pack(machines[0].env);

function install(name: string, body: (context: TestContext) => Promise<void>): void {
  if (name.includes(only)) test(name, { concurrency: 1 }, body);
}

describe("installs", { concurrency: 3 }, () => {
  install("tarballs, each alone", (context) => checkTarballs(context, machines[0].env, tarballs));

  for (const { node, env } of machines) {
    for (const manager of managers) {
      for (const source of all || manager === "npm" ? ["tarballs", "git", "git without cc"] : ["tarballs"]) {
        install(`${source}, ${manager}, Node ${node}`, async (context) => {
          const project = consumer(source === "git" ? withBuildTools(env) : env);
          await (source === "tarballs"
            ? installTarballs(project, manager, tarballs)
            : installFromGit(project, manager));
          await context.test("kernels", () => onKernels(project, source !== "git without cc"));
          await context.test("import", () => byImport(project));
          await context.test("command", () => byCommand(project, version));
          await context.test("require()", () => byRequire(project));
          await context.test("types", () => withTypes(project));
          if (!all || source !== "tarballs") return;
          await context.test("vitest's forks and threads", () => inVitest(project, manager));
          await context.test("Next.js standalone", () => inNext(project, manager));
        });
      }
    }
  }
});
