import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PYTHON_FOLDER: string = fileURLToPath(new URL("../python", import.meta.url));

/** The Python in `tools/python/.venv`, with PyTorch installed on first use. */
export function pythonWithTorch(): string {
  const environment = join(PYTHON_FOLDER, ".venv");
  const python = join(environment, process.platform === "win32" ? "Scripts" : "bin", "python");
  if (
    spawnSync(python, ["-c", "import torch, PIL, safetensors, onnx, sklearn, transformers, openpyxl, pandas, pyarrow"])
      .status === 0
  )
    return python;
  console.error(`Installing PyTorch into ${environment}`);
  execFileSync(process.platform === "win32" ? "python" : "python3", ["-m", "venv", environment], { stdio: "inherit" });
  execFileSync(python, ["-m", "pip", "install", "--quiet", "-r", join(PYTHON_FOLDER, "requirements.txt")], {
    stdio: "inherit",
  });
  return python;
}
