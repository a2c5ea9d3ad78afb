import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { NodegradError } from "@nodegrad/base/internal";
import { type Listener, localRepository, type Repository } from "./repository.js";

const HUB_NAME = /^(\w[\w.-]*\/\w[\w.-]*)(?:@(\w[\w.+-]*(?:\/\w[\w.+-]*)*))?$/;

/** `path` is a folder or, where no such path is near, a name on Hugging Face. */
export async function withRepository<T>(
  path: string,
  anchors: readonly string[],
  listener: Listener,
  use: (repository: Repository) => Promise<T>,
): Promise<T> {
  if (existsSync(path)) return use(localRepository(path));
  const [, name, revision = "main"] = HUB_NAME.exec(path.replaceAll(/%2F/gi, "/")) ?? [];
  if (/^\w[\w-]*$/.test(path))
    throw new NodegradError(
      "BAD_FILE",
      path,
      'there is no such file or folder. A name on Hugging Face has an owner, as in "openai-community/gpt2".',
    );
  if (!name || /\.(onnx|safetensors)$/i.test(name) || existsSync(dirname(name)))
    throw new NodegradError("BAD_FILE", path, "there is no such file or folder.");
  const { withSnapshot } = await import("./snapshot.js");
  return withSnapshot({ name, revision, anchors }, listener, use);
}
