import { NodegradError } from "@nodegrad/base/internal";
import { Conv2d, Dropout, Module } from "@nodegrad/layers";
import { constantParameter } from "@nodegrad/layers/internal";
import { concat, resize, type Tensor } from "@nodegrad/tensor";
import type { Config } from "../definition/config.js";

/** An image as a class token and a token for each patch. At another size, the grid of positions is resized to fit. */
export class PatchEmbeddings extends Module {
  cls_token: Tensor;
  mask_token: Tensor | undefined;
  position_embeddings: Tensor;
  "patch_embeddings.projection": Conv2d;
  dropout: Dropout;
  private readonly grid: readonly number[];

  constructor(config: Config, hasMaskToken: boolean) {
    super();
    const [width, patch] = [config.size("hidden_size"), config.sides("patch_size")];
    this.grid = config.sides("image_size").map((side, axis) => Math.floor(side / patch[axis]));
    this.cls_token = constantParameter([1, 1, width], 0);
    this.mask_token = hasMaskToken ? constantParameter([1, width], 0) : undefined;
    this.position_embeddings = constantParameter([1, 1 + this.grid[0] * this.grid[1], width], 0);
    this["patch_embeddings.projection"] = new Conv2d(config.size("num_channels"), width, patch, { stride: patch });
    this.dropout = new Dropout(config.share("hidden_dropout_prob"));
  }

  forward(images: Tensor): Tensor {
    const { stride } = this["patch_embeddings.projection"].options;
    if ([stride].flat().some((side, axis) => images.shape[2 + axis] < Number(side)))
      throw new NodegradError(
        "SHAPE_MISMATCH",
        "forward",
        `the images are smaller than one patch of ${[stride].flat().join("×")}.`,
      );
    const maps = this["patch_embeddings.projection"].forward(images.cast(this.cls_token.dtype));
    const first = this.cls_token.broadcastTo([maps.dim(0), 1, maps.dim(1)]);
    const tokens = concat([first, maps.flatten(2).transpose()], 1);
    return this.dropout.forward(tokens.add(this.positionsFor(maps.shape[2], maps.shape[3])));
  }

  private positionsFor(height: number, width: number): Tensor {
    const { grid, position_embeddings: all } = this;
    if (height === grid[0] && width === grid[1]) return all;
    const maps = all
      .range(1, { start: 1 })
      .transpose()
      .reshape([1, -1, ...grid]);
    const resized = resize(maps, { size: [height, width], mode: "cubic" });
    return concat([all.narrow(1, 0, 1), resized.flatten(2).transpose()], 1);
  }
}
