export { openRun } from "./predictor.js";
export { type Flag, NOTATION } from "./recipes/command.js";
export type { Recipe } from "./recipes/recipe.js";
export { RECIPES, runRecipe } from "./recipes/recipes.js";
export { listenForStop } from "./run/signals.js";
