import { CUT, FREEZE, FROM, LORA, type RecipeCommand } from "../command.js";

export const IMAGES_COMMAND: RecipeCommand = {
  description: "classify images",
  data: { usage: "<folder>", help: "has a folder of JPEG, PNG or WebP files for each class" },
  flags: [
    { usage: "--from <model>", help: `${FROM} (default: a small new network)` },
    CUT,
    FREEZE,
    ...LORA,
    { usage: "--size <pixels>", help: "the side of the square that the model sees", value: "count" },
    { usage: "--mean <r,g,b>", help: "what the backbone takes off pixels from 0 to 1", value: "numbers" },
    { usage: "--deviation <r,g,b>", help: "what it then divides them by", value: "numbers" },
    { usage: "--no-augment", help: "neither shift nor mirror the training images" },
    { usage: "--no-mirror", help: "shift them only, as for digits and letters" },
    { usage: "--validation <folder>", help: "validate on these images, and hold out none" },
  ],
};
