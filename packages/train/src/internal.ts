export { Ranks } from "./ranks.js";
